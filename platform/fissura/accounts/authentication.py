from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from fissura.accounts.models import User, digest_of

HOLDER = """SELECT u.* FROM accounts_user u JOIN accounts_apitoken t ON t.user_id = u.id
    WHERE t.digest = %s AND u.is_active"""


class HashedTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, str]:
        for user in User.objects.raw(HOLDER, [digest_of(key)]):
            return user, self.keyword
        raise AuthenticationFailed("This token is unknown or revoked. Create another.")
