from django.contrib.auth.views import LoginView, LogoutView, PasswordResetConfirmView
from django.urls import path, reverse_lazy

from fissura.accounts import views
from fissura.accounts.access import PUBLIC, allow

login = allow(PUBLIC)(LoginView.as_view(template_name="accounts/login.html"))
new_password = PasswordResetConfirmView.as_view(
    template_name="accounts/new_password.html",
    post_reset_login=True,
    post_reset_login_backend="django.contrib.auth.backends.ModelBackend",
    success_url=reverse_lazy("home"),
)

urlpatterns = [
    path("login/", login, name="login"),
    path("logout/", allow(PUBLIC)(LogoutView.as_view()), name="logout"),
    path("password/", allow(PUBLIC)(views.ForgottenPassword.as_view()), name="forgotten"),
    path("password/<uidb64>/<token>/", allow(PUBLIC)(new_password), name="new-password"),
    path("invitation/<str:secret>/", views.invitation, name="invitation"),
    path("account/", views.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("people/", views.people, name="people"),
    path("people/<int:pk>/access/", views.change_access, name="change-access"),
    path("people/<int:pk>/password-link/", views.password_link, name="password-link"),
    path("people/invitations/<int:pk>/withdraw/", views.withdraw_invitation, name="withdraw"),
]
