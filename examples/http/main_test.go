package main

import (
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

type user struct {
	ID     int64     `json:"id"`
	Email  string    `json:"email"`
	Credit big.Rat   `json:"credit"`
	Joined time.Time `json:"joined"`
}

// fetch is the whole of a Go client. It posts body, if there is one.
func fetch(server *httptest.Server, path, body string) (status int, users []user, err error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, server.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := server.Client().Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	for u, err := range envelope.DecodeStream[user](response.Body) {
		if err != nil {
			return response.StatusCode, nil, err
		}
		users = append(users, u)
	}
	return response.StatusCode, users, nil
}

func TestClientOfTheService(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, schema, "ALTER TABLE users ALTER id RESTART 9007199254740993")
		handler, err := routes(d.Open(t, "pgx+json"))
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(handler)
		defer server.Close()

		const ada = "9007199254740993 ada@example.com 123456789012345678.90"
		for _, c := range []struct {
			path, body string
			status     int
			want       string // the users, or how the error begins
		}{
			{"/users", "", 200, "[]"},
			{"/users", `{"email":"ada@example.com","credit":"123456789012345678.90"}`, 201, "[" + ada + "]"},
			{"/users/9007199254740993", "", 200, "[" + ada + "]"},
			{"/users", "", 200, "[" + ada + "]"},
			{"/users?after=9007199254740993", "", 200, "[]"},
			{"/users", `{"email":"ada@example.com"}`, 409, "CONSTRAINT_VIOLATION: that email is taken"},
			{"/users", `{"email":"bo@example.com","credit":"lots"}`, 400, "DATA_ERROR"},
			{"/users", `{"email":`, 400, "INVALID_ARGUMENT"},
			{"/users/7", "", 404, "NOT_FOUND"},
			{"/users/seven", "", 400, "DATA_ERROR"},
		} {
			status, users, err := fetch(server, c.path, c.body)
			var lines []string
			for _, u := range users {
				lines = append(lines, fmt.Sprint(u.ID, " ", u.Email, " ", u.Credit.FloatString(2)))
				if u.Joined.IsZero() {
					t.Errorf("%s: user %d never joined", c.path, u.ID)
				}
			}
			got := fmt.Sprint(lines)
			if err != nil {
				got = err.Error()
			}
			if status != c.status || !strings.HasPrefix(got, c.want) {
				t.Errorf("%s %s: got %d %s, want %d %s", c.path, c.body, status, got, c.status, c.want)
			}
		}

		d.Exec(t, "INSERT INTO users (id, email, credit) SELECT n, n || '@example.com', n FROM generate_series(1, 5000) n")
		for path, want := range map[string]int{"/users": 50, "/export": 5001} {
			if status, users, err := fetch(server, path, ""); status != 200 || err != nil || len(users) != want {
				t.Errorf("%s: %d, %v, and %d users of %d", path, status, err, len(users), want)
			}
		}

		// An export that fails after its status was sent is an error to the client, never a short list.
		d.Exec(t, "ALTER TABLE users RENAME TO people",
			"CREATE VIEW users AS SELECT id, email, CASE WHEN id < 4000 THEN credit ELSE current_setting('secret' || id)::numeric END::numeric(20, 2) AS credit, joined FROM people",
			"ALTER DATABASE "+d.Database+" SET enable_sort = off") // so that rows come before the failure
		if handler, err = routes(d.Open(t, "pgx+json")); err != nil {
			t.Fatal(err)
		}
		broken := httptest.NewServer(handler)
		defer broken.Close()
		status, _, err := fetch(broken, "/export", "")
		if failure, ok := errors.AsType[*envelope.Error](err); status != 200 || !ok || strings.Contains(failure.Summary, "secret") {
			t.Errorf("a failing export: %d, %v", status, err)
		}
	}, "postgres")
}
