kind: upgrade
labelled_by: model
task: Upgrade the package `units` from version 1 to version 2. Both are in vendor/.
files:
  requirements.txt: |
    units @ file:vendor/units-1
  conftest.py: |
    import re
    import sys
    from pathlib import Path

    # The tests also run where nothing has been installed.
    sys.path.append(re.search(r"vendor/\S+", Path("requirements.txt").read_text())[0])
  vendor/units-1/units.py: |
    def convert(amount, source, target):
        metres = {"m": 1, "km": 1000}
        return amount * metres[source] / metres[target]
  vendor/units-2/units.py: |
    """Since version 2, the target unit comes before the source."""


    def convert(amount, target, source):
        metres = {"m": 1, "km": 1000}
        return amount * metres[source] / metres[target]
  vendor/units-1/pyproject.toml: &project |
    [build-system]
    requires = []
    build-backend = "backend"
    backend-path = ["."]
  vendor/units-2/pyproject.toml: *project
  vendor/units-1/backend.py: &backend |
    """Builds this folder's one module as a wheel, with nothing to download."""

    import zipfile
    from pathlib import Path


    def build_wheel(folder, config_settings=None, metadata_directory=None):
        version = Path.cwd().name.removeprefix("units-")
        info, name = f"units-{version}.dist-info", f"units-{version}-py3-none-any.whl"
        with zipfile.ZipFile(Path(folder, name), "w") as wheel:
            wheel.write("units.py")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: units\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        return name
  vendor/units-2/backend.py: *backend
  trip.py: |
    import units


    def kilometres(metres):
        return units.convert(metres, "m", "km")


    def metres(kilometres):
        return units.convert(kilometres, "km", "m")
  test_trip.py: |
    from trip import kilometres


    def test_kilometres():
        assert kilometres(1500) == 1.5
hidden:
  test_hidden.py: |
    import units

    import trip


    def test_both_ways_on_the_new_version():
        assert (units.convert(1, "m", "km"), trip.kilometres(500), trip.metres(2)) == (1000, 0.5, 2000)
fix:
  requirements.txt: {old: units-1, new: units-2}
  trip.py:
    - {old: 'metres, "m", "km")', new: 'metres, target="km", source="m")'}
    - {old: 'kilometres, "km", "m")', new: 'kilometres, target="m", source="km")'}
approve: [requirements.txt]
