package dberror

import "testing"

func TestRedactHidesPasswordsAndNothingElse(t *testing.T) {
	for message, want := range map[string]string{
		"open postgres://app:p@ss/w@db:5432/shop failed": "open postgres://app:xxxxx@db:5432/shop failed",
		"dsn app:se:cret@tcp(db:3306)/shop":              "dsn app:xxxxx@tcp(db:3306)/shop",
		"host=db password='a \\' b' user=app":            "host=db password=xxxxx user=app",
		"https://db?Password=abc&x=1":                    "https://db?Password=xxxxx&x=1",
		"ALTER USER u PASSWORD 'it''s' VALID":            "ALTER USER u PASSWORD xxxxx VALID",
		"IDENTIFIED WITH sha2 BY 'abc":                   "IDENTIFIED WITH sha2 BY xxxxx",

		"Field 'password' doesn't have a default value":             "",
		`password authentication failed for user "app"`:             "",
		"Access denied for user 'app'@'host' (using password: YES)": "",
		"Key (email)=(a@example.com) at http://db:8080/v1":          "",
	} {
		if want == "" {
			want = message
		}
		if got := Redact(message); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
