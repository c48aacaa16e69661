"""The one error that every layer raises for a user's mistake."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names the cause and holds no secret."""
