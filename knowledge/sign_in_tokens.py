from django.contrib.auth.tokens import PasswordResetTokenGenerator


class _SignInTokens(PasswordResetTokenGenerator):
    """The token covers the time of the last sign-in, so using it spends it."""

    key_salt = "knowledge.sign_in"


sign_in_tokens = _SignInTokens()
