// Package origin keeps other sites' pages away from a server on this machine.
package origin

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// The reasons for a refusal.
var (
	// ErrHost is a page whose own name was pointed at this machine.
	ErrHost = errors.New("unknown host name")
	// ErrOrigin is a page that calls across sites.
	ErrOrigin = errors.New("another site's page")
)

// Check lets a request pass if it names the server by localhost, an IP address or one of hosts, and comes from no other page.
func Check(r *http.Request, hosts []string) error {
	switch origin := r.Header.Get("Origin"); {
	case !knows(hosts, r.Host):
		return ErrHost
	case origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host):
		return ErrOrigin
	}
	return nil
}

func knows(hosts []string, host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || slices.ContainsFunc(append([]string{"localhost"}, hosts...), func(name string) bool { return name != "" && strings.EqualFold(name, host) })
}
