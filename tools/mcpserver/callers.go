package mcpserver

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/rowjson/rowjson/tools"
)

// Callers says who may use a server over HTTP. Each caller is offered only its own
// tools, can cancel only its own calls, and runs at most half of MaxCalls at once.
type Callers struct {
	// Tokens holds the callers that have a bearer token of their own, by that token.
	Tokens map[string]tools.Caller
	// OIDC, if set, also lets in those whose token an issuer has signed.
	OIDC *OIDC
}

// identity is the caller behind one HTTP request.
type identity struct {
	// key tells callers apart. A name would not: a token's subject may equal one.
	key     callerKey
	service *service
}

type callerKey struct{ issuer, name string }

type identityKey struct{}

// identityOf returns the zero identity on a server without callers.
func identityOf(ctx context.Context) identity {
	id, _ := ctx.Value(identityKey{}).(identity)
	return id
}

// authenticator finds the caller of each request.
type authenticator struct {
	// byToken is keyed by digest, so that the time of a lookup says nothing of a token.
	byToken map[[sha256.Size]byte]identity
	issuer  *issuer // nil without OIDC
}

func (o Options) newAuthenticator(ts []*tools.Tool) (*authenticator, error) {
	if len(o.Callers.Tokens) == 0 && o.Callers.OIDC == nil {
		return nil, errors.New("Callers has neither Tokens nor OIDC, so nobody could call")
	}
	share := max(1, o.MaxCalls/2)
	if len(o.Callers.Tokens) == 1 && o.Callers.OIDC == nil {
		share = o.MaxCalls
	}
	slots := newSlots(o.MaxCalls, share)
	serviceFor := func(c tools.Caller) (*service, error) {
		offered, err := tools.For(ts, c)
		if err != nil {
			return nil, err
		}
		return o.newService(offered, slots), nil
	}
	a := &authenticator{byToken: map[[sha256.Size]byte]identity{}}
	for token, c := range o.Callers.Tokens {
		if token == "" || strings.ContainsFunc(token, unicode.IsSpace) {
			return nil, fmt.Errorf("the token of caller %q is empty, or holds white space", c.Name)
		}
		s, err := serviceFor(c)
		if err != nil {
			return nil, err
		}
		a.byToken[sha256.Sum256([]byte(token))] = identity{callerKey{name: c.Name}, s}
	}
	if o.Callers.OIDC == nil {
		return a, nil
	}
	var err error
	if a.issuer, err = newIssuer(*o.Callers.OIDC, ts, o.Logger); err == nil {
		a.issuer.service, err = serviceFor(a.issuer.caller("oidc", "", nil))
	}
	return a, err
}

// verified is the key in auth.TokenInfo.Extra of what a token has proved.
const verified = "rowjson"

func (a *authenticator) verify(ctx context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	if id, ok := a.byToken[sha256.Sum256([]byte(token))]; ok {
		return &auth.TokenInfo{UserID: id.key.name, Extra: map[string]any{verified: id}}, nil
	}
	if a.issuer == nil {
		return nil, auth.ErrInvalidToken
	}
	return a.issuer.verify(ctx, token)
}

// require passes on only the requests of a caller, with its identity in their context.
func (a *authenticator) require(next http.Handler) http.Handler {
	admit := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Del("WWW-Authenticate")
		ctx := r.Context()
		token := auth.TokenInfoFromContext(ctx)
		id, own := token.Extra[verified].(identity)
		if !own {
			caller, err := a.issuer.admit(token.UserID, token.Extra[verified].(claims))
			if err != nil {
				http.Error(w, err.Error(), http.StatusForbidden)
				return
			}
			id, ctx = identity{callerKey{a.issuer.Issuer, caller.Name}, a.issuer.service}, tools.WithCaller(ctx, caller)
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(ctx, identityKey{}, id)))
	})
	// A caller's own token never expires, and go-oidc refuses a signed one without an expiry.
	checked := auth.RequireBearerToken(a.verify, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(admit)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		challenge := `Bearer realm="rowjson"`
		if a.issuer != nil {
			challenge = fmt.Sprintf("Bearer resource_metadata=%q", a.issuer.metadataURL(r))
		}
		w.Header().Set("WWW-Authenticate", challenge)
		checked.ServeHTTP(w, r)
	})
}
