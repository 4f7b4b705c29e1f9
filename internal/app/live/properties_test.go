package live_test

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/isrsim/isrsim/wire"
)

const secret = "s3cr3t"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, name, text string) string {
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

// check reads a cluster with each file, and expects it to work or to fail with some words. No password may come out either way.
func (s *served) check(files map[string]string) {
	for text, want := range files {
		known, err := s.try(write(s.t, "c.properties", text))
		if want == "" && assert.NoError(s.t, err, text) {
			assert.Len(s.t, known.Partitions, 1)
			assert.NotContains(s.t, known.Account(), secret)
		} else if want != "" && assert.ErrorContains(s.t, err, want, text) {
			assert.NotContains(s.t, strings.ToLower(err.Error()), secret)
		}
	}
}

func TestSASL(t *testing.T) {
	t.Chdir(t.TempDir())
	const (
		head  = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism="
		jaas  = "\nsasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required"
		login = jaas + ` username="alice" password="` + secret + ` ;${x}\\"";`
	)
	serve(t, wire.Options{Users: map[string]string{"alice": secret + ` ;${x}"`, "bob": secret}}, "cluster brokers=1\ntopic t replicas=1").check(map[string]string{
		head + "PLAIN" + login:         "",
		head + "SCRAM-SHA-256" + login: "",
		"\ufeff# saved on Windows\r\nsecurity.protocol : sasl_plaintext \r\nsasl.mechanism SCRAM-SHA-512\r" + jaas + " \\\r\n  username='bob' \\\r\n  password=" + secret + ";\r\n" + secret: "",

		head + "PLAIN" + jaas + ` username="alice" password="` + secret + `";`:         "SASL_AUTHENTICATION_FAILED: check the username",
		head + "SCRAM-SHA-512" + jaas + ` username="alice" password="` + secret + `";`: "SASL_AUTHENTICATION_FAILED",
		head + "PLAIN" + jaas + "\n username=\"bob\"\n password=\"" + secret + "\";":   "end this one with a backslash",
		head + "PLAIN" + jaas + ` username=“bob” password=“` + secret + `”;`:           "straight quotes",
		head + "PLAIN\\" + login:                   "sasl.mechanism is not one plain word",
		head + "PLAIN":                             "sasl.jaas.config is missing",
		head + "OAUTHBEARER" + login:               "sasl.mechanism is OAUTHBEARER",
		"security.protocol=SASL_PLAINTEXT" + login: "GSSAPI by default",
		"security.protocol=TLS":                    "security.protocol is TLS",
		head + "PLAIN" + login + "\nsasl.client.callback.handler.class=com.example.Login": "sasl.client.callback.handler.class needs Java code",
		"a=1\nssl.key.password=C:\\user" + secret:                                         "write each backslash of a path twice",
		"sasl.mechanism=PLAIN" + login:                                                    "is the listener's security.protocol PLAINTEXT?",
	})
}

func TestEveryKindOfStore(t *testing.T) {
	t.Chdir(t.TempDir())
	ca := must(wire.NewCA())
	server, own := must(ca.Server("127.0.0.1")), must(ca.Client("alice")).Certificates[0]
	server.ClientAuth = tls.RequireAndVerifyClientCert
	block := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	joined := strings.NewReplacer("\n", " \\\n  ").Replace
	key, chain, root := must(x509.MarshalPKCS8PrivateKey(own.PrivateKey)), block("CERTIFICATE", own.Certificate[0]), block("CERTIFICATE", ca.Certificate().Raw)

	write(t, "ca.pem", root)
	write(t, "other.pem", block("CERTIFICATE", must(wire.NewCA()).Certificate().Raw))
	write(t, "own.pem", block("PRIVATE KEY", key)+chain)
	write(t, "locked.pem", block("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(own.PrivateKey, []byte(secret), nil)))+chain)
	write(t, "ca.p12", string(must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{ca.Certificate()}, secret))))
	write(t, "own.p12", string(must(pkcs12.Modern.Encode(own.PrivateKey, must(x509.ParseCertificate(own.Certificate[0])), nil, secret))))
	jks, saved := keystore.New(), new(bytes.Buffer)
	require.NoError(t, jks.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: ca.Certificate().Raw}}))
	entry := keystore.PrivateKeyEntry{PrivateKey: key, CertificateChain: []keystore.Certificate{{Type: "X.509", Content: own.Certificate[0]}}}
	require.NoError(t, jks.SetPrivateKeyEntry("own", entry, []byte(secret+"2")))
	require.NoError(t, jks.Store(saved, []byte(secret)))
	write(t, "both.jks", saved.String())

	store := func(which, kind, file, password string) string {
		return strings.ReplaceAll("security.protocol=SSL\n@.type="+kind+"\n@.location="+file+"\n@.password="+password+"\n", "@", "ssl."+which+"store")
	}
	trust, identity := store("trust", "PEM", "ca.pem", ""), store("key", "PEM", "own.pem", "")
	const cluster, anyHost = "cluster brokers=1\ntopic t replicas=1", "ssl.endpoint.identification.algorithm=\n"
	serve(t, wire.Options{TLS: server}, cluster).check(map[string]string{
		trust + identity: "",
		trust + store("key", "PEM", "locked.pem", "") + "ssl.key.password=" + secret:                                         "",
		store("trust", "PKCS12", "ca.p12", secret) + store("key", "JKS", "own.p12", secret):                                  "",
		store("trust", "JKS", "both.jks", "") + store("key", "JKS", "both.jks", secret) + "ssl.key.password=" + secret + "2": "",
		"security.protocol=SSL\nssl.truststore.certificates=" + joined(root) + "\nssl.keystore.key=" + joined(block("PRIVATE KEY", key)) +
			"\nssl.keystore.certificate.chain=" + joined(chain): "",

		store("trust", "PEM", "other.pem", "") + identity:           "give the brokers' CA",
		store("trust", "PEM", "other.pem", "") + identity + anyHost: "unknown authority",
		store("trust", "JKS", "both.jks", secret+"x"):               "ssl.truststore: the password is wrong",
		store("trust", "PKCS12", "ca.p12", secret+"x"):              "ssl.truststore: the password is wrong",
		store("trust", "JKS", "ca.pem", ""):                         "set ssl.truststore.type=PEM",
		store("trust", "BCFKS", "ca.pem", ""):                       "ssl.truststore.type is BCFKS",
		store("trust", "PEM", "none.pem", ""):                       "ssl.truststore.location: open none.pem",
		trust + store("key", "JKS", "both.jks", secret):             "is ssl.key.password wrong?",
		trust + store("key", "PEM", "locked.pem", ""):               "ssl.key.password is wrong",
		trust + store("key", "PEM", "ca.pem", ""):                   "has no private key",
	})

	misnamed := &x509.Certificate{DNSNames: []string{"kafka.example.com"}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, misnamed, misnamed, own.PrivateKey.(crypto.Signer).Public(), own.PrivateKey))
	write(t, "ca.pem", block("CERTIFICATE", der))
	server = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: own.PrivateKey}}}
	serve(t, wire.Options{TLS: server}, cluster).check(map[string]string{trust: "x509", trust + anyHost: ""})
}
