package main

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/csv"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/wire"
)

// securityFlags are those of serve that ask more of a client than an address.
type securityFlags struct {
	tlsDir, cert, key, clientCA string
	mutual                      bool
	users, superUsers, acls     []string
}

func (f *securityFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.tlsDir, "tls-dir", "", "speak TLS with new certificates, and write ca.pem and client.pem for clients to this `directory`")
	flags.BoolVar(&f.mutual, "mutual-tls", false, "with --tls-dir, take only clients that have client.pem")
	flags.StringVar(&f.cert, "tls-cert", "", "speak TLS with the certificate in this PEM `file`")
	flags.StringVar(&f.key, "tls-key", "", "the PEM `file` with that certificate's key, if it is another")
	flags.StringVar(&f.clientCA, "tls-client-ca", "", "take only clients with a certificate from an authority in this PEM `file`")
	flags.StringArrayVar(&f.users, "user", nil, "make clients log in by SASL PLAIN or SCRAM, as `NAME=PASSWORD`; may be repeated")
	flags.StringArrayVar(&f.acls, "acl", nil, "add an `ACL` such as 'alice allow=read,write topic=orders', and deny all that none allows; may be repeated")
	flags.StringArrayVar(&f.superUsers, "super-user", nil, "let this `user` do anything, and deny others all that no ACL allows; may be repeated")
}

// apply fills in the options. No error of its repeats a password.
func (f *securityFlags) apply(o *wire.Options) (err error) {
	o.SuperUsers, o.Users = f.superUsers, map[string]string{}
	for _, user := range f.users {
		name, password, _ := strings.Cut(user, "=")
		if _, twice := o.Users[name]; name == "" || password == "" || twice {
			return errors.New("each --user must be NAME=PASSWORD, with a name of its own")
		}
		o.Users[name] = password
	}
	for _, text := range f.acls {
		a, remove, err := parseACL(text)
		if err != nil || remove {
			return fmt.Errorf("--acl: %w", cmp.Or(err, errACLUsage))
		}
		o.ACLs = append(o.ACLs, a)
	}
	switch {
	case f.tlsDir != "" && f.cert+f.key != "":
		return errors.New("--tls-dir makes a certificate, so it cannot go with --tls-cert or --tls-key")
	case f.mutual && f.tlsDir == "" && f.clientCA == "":
		return errors.New("--mutual-tls needs --tls-dir, or --tls-cert and --tls-client-ca")
	case f.tlsDir != "":
		o.TLS, err = f.generate(append(hostsOf(o.Advertise), hostsOf(o.Listen)...))
	case f.cert != "":
		o.TLS, err = f.load()
	case f.key+f.clientCA != "":
		return errors.New("--tls-key and --tls-client-ca need --tls-cert")
	}
	if err == nil && (f.mutual || f.clientCA != "") {
		err = f.verifyClients(o.TLS)
	}
	return err
}

// hostsOf returns those in a list of hosts and addresses.
func hostsOf(list string) (hosts []string) {
	for _, addr := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if host, _, err := net.SplitHostPort(addr); err == nil {
			addr = host
		}
		if addr = strings.Trim(addr, "[]"); addr != "" {
			hosts = append(hosts, addr)
		}
	}
	return hosts
}

func readPEM(flag, name string) ([]byte, error) {
	const most = 4 << 20
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	text, err := textfile.Read(file, most)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %s must be a PEM file: %w", flag, name, err)
	case !strings.Contains(text, "-----BEGIN "):
		return nil, fmt.Errorf("%s: %s is not a PEM file: convert a JKS, PKCS #12 or DER file with keytool or openssl", flag, name)
	case strings.Contains(text, "ENCRYPTED"):
		return nil, fmt.Errorf("%s: the key in %s is encrypted: write a plain copy with openssl pkey", flag, name)
	}
	return []byte(strings.Join(textfile.Lines(text), "\n")), nil
}

func (f *securityFlags) load() (*tls.Config, error) {
	cert, err := readPEM("--tls-cert", f.cert)
	key := cert
	if err == nil && f.key != "" {
		key, err = readPEM("--tls-key", f.key)
	}
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key must be a certificate and its key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

func (f *securityFlags) verifyClients(config *tls.Config) error {
	if config.ClientAuth = tls.RequireAndVerifyClientCert; f.clientCA == "" {
		return nil
	}
	authorities, err := readPEM("--tls-client-ca", f.clientCA)
	if config.ClientCAs == nil {
		config.ClientCAs = x509.NewCertPool()
	}
	if err == nil && !config.ClientCAs.AppendCertsFromPEM(authorities) {
		return fmt.Errorf("--tls-client-ca: %s has no certificate", f.clientCA)
	}
	return err
}

// generatedMark begins each file that --tls-dir writes, and may write again. PEM allows any text around its blocks.
const generatedMark = "Made by isrsim serve, and good only until it ends.\n"

func (f *securityFlags) generate(hosts []string) (*tls.Config, error) {
	ca, err := wire.NewCA()
	if err != nil {
		return nil, err
	}
	client, err := ca.Client("client")
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(client.Certificates[0].PrivateKey)
	if err != nil {
		return nil, err
	}
	block := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	files := []struct {
		path string
		mode os.FileMode
		pem  []byte
	}{
		{filepath.Join(f.tlsDir, "ca.pem"), 0o644, block("CERTIFICATE", ca.Certificate().Raw)},
		{filepath.Join(f.tlsDir, "client.pem"), 0o600, append(block("CERTIFICATE", client.Certificates[0].Leaf.Raw), block("PRIVATE KEY", key)...)},
	}
	for _, file := range files {
		if old, err := os.ReadFile(file.path); err == nil && !bytes.HasPrefix(old, []byte(generatedMark)) {
			return nil, fmt.Errorf("--tls-dir would replace %q, which it did not write: name another directory", file.path)
		}
	}
	err = os.MkdirAll(f.tlsDir, 0o777)
	for i := 0; err == nil && i < len(files); i++ {
		err = os.WriteFile(files[i].path, append([]byte(generatedMark), files[i].pem...), files[i].mode)
	}
	if err != nil {
		return nil, fmt.Errorf("--tls-dir: %w", err)
	}
	return ca.Server(hosts...)
}

var errACLUsage = errors.New("write an ACL as USER allow=OPERATIONS|deny=OPERATIONS [topic=NAME] [group=NAME] [transactional-id=NAME] [cluster]")

// parseACL reads what follows the word acl. A word with spaces has double quotes around all of it.
func parseACL(text string) (a wire.ACL, remove bool, err error) {
	reader := csv.NewReader(strings.NewReader(strings.TrimSpace(strings.ReplaceAll(text, "\t", " "))))
	reader.Comma = ' '
	words, err := reader.Read()
	if words = slices.DeleteFunc(words, func(word string) bool { return word == "" }); err != nil || len(words) < 2 {
		return a, false, errACLUsage
	}
	a.User = words[0]
	values := map[string]*string{"allow": &a.Allow, "deny": &a.Deny, "topic": &a.Topic, "group": &a.Group, "transactional-id": &a.TransactionalID}
	switches := map[string]*bool{"cluster": &a.Cluster, "remove": &remove}
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); {
		case switches[strings.ToLower(word)] != nil:
			*switches[strings.ToLower(word)] = true
		case values[strings.ToLower(key)] == nil || value == "":
			return a, false, fmt.Errorf("an ACL does not take %.60q: %w", word, errACLUsage)
		case *values[strings.ToLower(key)] != "", strings.Contains(value, ",") && !strings.EqualFold(key, "allow") && !strings.EqualFold(key, "deny"):
			return a, false, fmt.Errorf("an ACL takes one %s: write another ACL for the next", key)
		default:
			*values[strings.ToLower(key)] = value
		}
	}
	return a, remove, nil
}
