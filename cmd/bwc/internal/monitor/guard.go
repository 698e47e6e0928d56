package monitor

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Access says who may do what.
type Access struct {
	// Token is the secret that visitors must give, if any.
	Token string
	// Hosts is the names by which the monitor is reached, besides localhost and its own addresses.
	Hosts    []string
	ReadOnly bool
}

const (
	minTokenLength = 16
	maxFormSize    = 1 << 20
	signInPath     = "/sign-in"

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Listen listens on an address, unless that would let other machines in without a token. The name in
// the address becomes one of Hosts.
func (a *Access) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, usagef("cannot listen on %q (%v): give HOST:PORT, such as 127.0.0.1:8080", address, err)
	}
	exposed := !resolved.IP.IsLoopback() || slices.ContainsFunc(a.Hosts, func(host string) bool { return !isLoopback(host) })
	switch {
	case a.Token == "" && exposed:
		return nil, usagef("a monitor that other machines can reach needs a token: set BWC_TOKEN, or stay on 127.0.0.1")
	case a.Token != "" && len(a.Token) < minTokenLength:
		return nil, usagef("the token is too easy to guess: give one of at least %d characters", minTokenLength)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w: give --listen another address or port", err)
	}
	if name := hostName(address); name != "" {
		a.Hosts = append(a.Hosts, name)
	}
	return listener, nil
}

func hostName(address string) string { return (&url.URL{Host: address}).Hostname() }

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

type guard struct {
	Access
	// cookie stands for the token in a browser. Cookies are shared between ports, so each monitor's
	// has a name of its own.
	cookie http.Cookie
}

func newGuard(a Access) *guard {
	return &guard{a, http.Cookie{Name: "bwc_" + rand.Text()[:8], Value: rand.Text(), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}}
}

// protect refuses what another site could make a visitor's browser do.
func (g *guard) protect(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(next, maxFormSize))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if !g.knowsHost(r) {
			http.Error(w, "The monitor does not go by that name. If it should, start bwc serve with --allow-host NAME.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// knowsHost keeps out a site that points its own name at the monitor's address.
func (g *guard) knowsHost(r *http.Request) bool {
	host := hostName(r.Host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return isLoopback(host) || local != nil && local.IP.Equal(net.ParseIP(host)) ||
		slices.ContainsFunc(g.Hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

func (g *guard) admits(r *http.Request) bool {
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); g.Token == "" || ok && sameSecret(bearer, g.Token) {
		return true
	}
	cookie, err := r.Cookie(g.cookie.Name)
	return err == nil && sameSecret(cookie.Value, g.cookie.Value)
}

func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (m *Monitor) signedIn(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m.guard.admits(r) {
			next.ServeHTTP(w, r)
			return
		}
		m.askForToken(w, r.URL.RequestURI(), "")
	})
}

func (m *Monitor) signIn(w http.ResponseWriter, r *http.Request) {
	next := ownPage(r.PostFormValue("next"))
	if !sameSecret(r.PostFormValue("token"), m.guard.Token) {
		m.askForToken(w, next, "That is not the token that the monitor was started with.")
		return
	}
	cookie := m.guard.cookie
	cookie.Secure = strings.HasPrefix(r.Header.Get("Origin"), "https:") // behind a proxy
	http.SetCookie(w, &cookie)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

// ownPage keeps only the path and query of a link, so that it cannot lead to another site.
func ownPage(link string) string {
	u, err := url.Parse(link)
	if err != nil || u.Path == signInPath {
		return "/"
	}
	return (&url.URL{Path: path.Join("/", u.Path), RawQuery: u.RawQuery}).String()
}

func (m *Monitor) askForToken(w http.ResponseWriter, next, problem string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	m.render(w, http.StatusUnauthorized, frame{view: view{Template: "sign_in", Title: "Sign in", Data: next}, Problem: problem})
}
