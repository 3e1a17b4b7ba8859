"""The lines of any text file, such as YAML or SQL, without their comments and spaces."""

from signoff_checks.trees.change import lines_of

_LARGEST = 2**18  # bytes; a larger file is data, and slow to read in this way


def uncommented(path: str, content: bytes) -> list[str]:
    from pygments.lexers import find_lexer_class_for_filename  # slow to load
    from pygments.token import Comment

    text = "\n".join(lines_of(content))
    name = path.rpartition("/")[2]
    lexer = find_lexer_class_for_filename(name) or find_lexer_class_for_filename("unknown.sh")
    if lexer and len(content) <= _LARGEST:
        comments = {Comment, Comment.Single, Comment.Multiline, Comment.Special}  # not a preprocessor's lines
        tokens = lexer(stripnl=False).get_tokens(text)
        text = "".join("\n" * part.count("\n") if kind in comments else part for kind, part in tokens)
    return ["".join(row.replace("'", '"').split()) for row in text.split("\n")]
