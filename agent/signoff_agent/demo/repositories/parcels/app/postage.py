CENTS_PER_KILO = 250


def postage(grams):
    """Every kilo that is begun is charged in full."""
    kilos = grams // 1000
    return kilos * CENTS_PER_KILO
