"""The words by which people call a credential, in lower case."""


def _words(text: str) -> tuple[str, ...]:
    """A plus sign stands for a space within a word."""
    return tuple(word.replace("+", " ") for word in text.split())


_ENGLISH_PASSWORDS = _words("password passwd passphrase passcode pass pwd pw psk")
_ENGLISH_KEYS = _words("secret token key credential creds auth authorization login _pat")
ENGLISH_WORDS = _ENGLISH_PASSWORDS + _ENGLISH_KEYS

# A word is found at the end of a longer one too, as in `PGPASSWORD`.
PASSWORD_WORDS = _ENGLISH_PASSWORDS + _words(
    "passwort kennwort wachtwoord lösenord adgangskode passord salasana jelszó "
    "contraseña contrasena contrasenya senha palavra-passe mot+de+passe mot_de_passe motdepasse "
    "mdp parola parolă hasło haslo heslo geslo lozinka şifre sifre κωδικός "
    "пароль пароля парола лозинка סיסמה סיסמא المرور كلمة+السر رمز+عبور पासवर्ड รหัสผ่าน "
    "mật+khẩu kata+sandi 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 패스워드 암호"
)
# These also name things that grant nothing, such as a cache's key or a parser's token.
KEY_WORDS = _ENGLISH_KEYS + _words(
    "schlüssel geheimnis zugangsdaten sleutel nyckel clave secreto credenciales chave segredo "
    "clé jeton chiave segreto klucz ключ токен секрет "
    "密钥 密鑰 秘钥 金鑰 令牌 凭证 トークン シークレット キー 秘密鍵 토큰 시크릿 api+키"
)
