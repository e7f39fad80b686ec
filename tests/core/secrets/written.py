"""Ways in which people write a credential, with `§` for its value, and values to put there."""

import string
from random import Random

from tests.tokens import ALNUM, BASE64, HEX, URLSAFE

ALPHABETS = {
    "letters and digits": ALNUM,
    "letters": string.ascii_letters,
    "lower case and digits": string.ascii_lowercase + string.digits,
    "hexadecimal": HEX,
    "base64": BASE64,
    "URL-safe": URLSAFE,
    "Django": string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)",
    "all punctuation": ALNUM + string.punctuation,
}


def value(seed, alphabet=ALNUM, length=None):
    random = Random(seed)
    return "".join(random.choices(alphabet, k=length or random.randint(16, 20)))


ASSIGNMENTS = [
    *('password: "§"', "password=§", "SECRET_KEY = '§'", '{"user":"app","password":"§","port":1}'),
    *("DB_PASSWORD_PROD=§", "dbPasswordStaging = '§'", "PASSWORD2=§", "export REDIS_PW=§"),
    *("OPENWEATHER_KEY=§", "STRIPE_SECRET_LIVE: §", "GITHUB_PAT=§", "mapsKey: '§'", "pass: §"),
    *("DB_PASSWORD_TEST=§", "S3_SECRET=§", "REGISTRY_TOKEN_CI=§", "AZURE_STORAGE_KEY=§"),
    'DriverManager.getConnection(url, "app", "§");',
    *("spring.datasource.password.prod=§", "Server=db;Password=§;Database=shop", "dbpass=§"),
    *("password ?= §", "password <- '§'", "'password' => '§',", "${DB_PASSWORD:-§}"),
    *('char password[] = "§";', '#define WIFI_PASSWORD "§"', "password: Optional[str] = '§'"),
    *("password:\n  §", "password: |\n  §", "Password:\n```\n§\n```", "password = “§”"),
    *('setPassword("§")', "define('DB_PASSWORD', '§');", 'os.getenv("API_KEY", "§")'),
    *('process.env.API_TOKEN || "§"', 'environ.get("DB_PASSWORD") or "§"', 'auth=("deploy", "§")'),
]
LABELS = [
    *("Password for staging DB: §", "Password (prod): §", "**Admin password for Grafana:** `§`"),
    *("API key for the build server: §", "password for db.example.org: §", "Mailgun key: §"),
    *("Password for 'https://example.org': §", "Password (test): §", "GPG key password: §"),
    *("You can log in with admin / §", "https://example.org/maps?key=§", "|| Password || § ||"),
    *("Il token di accesso è §", "config.secret_token ||= '§'"),
    *("Password for Jenkins, staging: §", "Password for R&D wiki: §", "user/pass: deploy/§"),
    *("비번: §", "Here is the API key you asked for: §", 'password = """§"""'),
    *("Login: admin / §", "creds: deploy:§", "wifi pw: §", "Password - §", "Password → §"),
    *(
        "数据库密码\uff1a§",
        "密码\uff08生产\uff09\uff1a§",
        "パスワード: §",
        "비밀번호: §",
        "Пароль от базы: §",
    ),
    *("Passwort: §", "Datenbankpasswort = §", "Contraseña: §", "Mot de passe\xa0: §", "Senha: §"),
    *("Hasło do bazy: §", "ПАРОЛЬ=§", "API-Schlüssel: §", "Clave de API: §", "API密钥: §"),
]
SENTENCES = [
    *("The staging database password is §", "The password for root is `§`.", "Our API key is §."),
    *("The token is now §, so update CI", "I changed the admin password to §", "password is: §"),
    *(
        "Log in as admin with password § and press Enter",
        "Use § as the password",
        "§ is my API key",
    ),
    *("The password's §", "I reset the password, it's § now", "The password is\n§"),
    *("The password is actually §", "The password for CI, which we rotate monthly, is §"),
    *("数据库密码是§。", "パスワードは§です", "Das Passwort für die Datenbank lautet §"),
    *("La contraseña de producción es §", "Le mot de passe est §"),
]
TABLES = [
    *("| password | § |", "| **API key** (prod) | `§` | Ana |", "password\t§"),
    "| Host | Password | Note |\n|---|---|---|\n| a | see Vault | |\n| db | § | new |",
    *("| # | Password |\n|---|---|\n| 1 | § |", "<th>Password</th><td><code>§</code></td>"),
    *("user,password\nana,§\n", "<tr><td>Password</td><td>§</td></tr>"),
]
COMMANDS = [
    *("curl -u deploy:§ https://example.org", "curl --user 'deploy:§' host", "http -a ana:§ host"),
    *("curl https://example.org -u §:", "vault login §", "lftp -u ana,§ ftp.example.org"),
    *("mysql -p§", "mysqldump -h db -P 3306 -u root -p'§' shop", "mysql -u app \\\n  -p§ shop"),
    *("curl -fsSLu deploy:§ host", "unzip -P § a.zip", "gh secret set DB_PASSWORD -b §"),
    *("mc alias set local http://minio:9000 admin §", "ACL SETUSER app on >§ ~*"),
    *("AUTH default §", "username admin password 0 §"),
    *("sshpass -p § ssh host", "docker login -u ana -p § registry", "redis-cli -h db -a §"),
    *("sqlcmd -U sa -P '§'", "ldapsearch -D cn=admin -w §", "smbclient //a/b -U ana%§"),
    *("htpasswd -bc .htpasswd ana §", "keytool -list -storepass §", "openssl rsa -passin pass:§"),
    *("echo § | docker login --password-stdin", "echo 'root:§' | chpasswd", "sqlplus app/§@db"),
    *("rabbitmqctl add_user app §", "gh secret set DEPLOY_TOKEN --body §", "ENV API_KEY §"),
    *('ConvertTo-SecureString "§" -AsPlainText', "tool --db-password-prod '§'"),
    *("curl -H 'Authorization: ApiKey §'", "curl -H 'Cookie: theme=dark; sessionid=§'"),
]
SQL = [
    *("CREATE USER app WITH PASSWORD '§'", "alter role app encrypted password '§';"),
    *("CREATE USER 'app'@'%' IDENTIFIED BY '§';", "CREATE LOGIN app WITH PASSWORD = N'§'"),
    *("ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§'", "SELECT PASSWORD('§')"),
    *("SET PASSWORD FOR 'app'@'localhost' = '§';", "CREATE USER app IDENTIFIED BY §;"),
    "create user scott identified by §;",
]
FILES = [
    *('{"auths": {"registry.example.org": {"auth": "§"}}}', "_auth=§", "client-key-data: §"),
    *('<password encrypted="false">§</password>', "<password><![CDATA[§]]></password>"),
    *("<password>\n  §\n</password>", "<key>Password</key>\n<string>§</string>"),
    *("<name>db.password</name>\n<value>§</value>", '<entry key="db.password">§</entry>'),
    *("machine example.org login ana password §", "db:5432:shop:app:§", "requirepass §"),
    *('variable "db_password" {\n  type = string\n  default = "§"\n}', "app:§@tcp(db:3306)/shop"),
    *("- name: DB_PASSWORD_PROD\n  value: §", "postgres://app:§@db.example.org/shop"),
]
WRITTEN = ASSIGNMENTS + LABELS + SENTENCES + TABLES + COMMANDS + SQL + FILES
