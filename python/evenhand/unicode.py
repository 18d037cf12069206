"""Text that every part can hold."""


def valid_text(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which JSON allows and UTF-8 does not."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
