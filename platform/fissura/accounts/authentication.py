from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from fissura.accounts.models import ApiToken, User, digest_of


class HashedTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        tokens = ApiToken.objects.select_related("user")
        try:
            token = tokens.get(digest=digest_of(key), user__is_active=True)
        except ApiToken.DoesNotExist:
            raise AuthenticationFailed(
                "This token is unknown or revoked. Create another."
            ) from None
        return token.user, token
