package live

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/isrsim/isrsim/internal/lang/textfile"
)

// store is what a trust store or a key store holds. With a key, the certificates are its chain.
type store struct {
	certificates [][]byte
	key          any
}

func (c *config) tls() (*tls.Config, error) {
	secure := &tls.Config{}
	trusted, err := c.store("ssl.truststore", c.get("ssl.truststore.certificates"), false)
	if err != nil {
		return nil, err
	}
	if trusted != nil {
		secure.RootCAs = x509.NewCertPool()
		for _, der := range trusted.certificates {
			certificate, err := x509.ParseCertificate(der)
			if err != nil {
				return nil, fmt.Errorf("ssl.truststore: %w", err)
			}
			secure.RootCAs.AddCert(certificate)
		}
	}
	own, err := c.store("ssl.keystore", c.get("ssl.keystore.key")+c.get("ssl.keystore.certificate.chain"), true)
	if err != nil {
		return nil, err
	}
	if own != nil {
		secure.Certificates = []tls.Certificate{{Certificate: own.certificates, PrivateKey: own.key}}
	}
	const hostCheck = "ssl.endpoint.identification.algorithm"
	if _, given := c.values[hostCheck]; c.get(hostCheck) == "" && given {
		// Go has one switch for both checks, so the chain's is done here.
		secure.InsecureSkipVerify, secure.VerifyConnection = true, func(state tls.ConnectionState) error {
			between := x509.NewCertPool()
			for _, certificate := range state.PeerCertificates[1:] {
				between.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: secure.RootCAs, Intermediates: between})
			return err
		}
	}
	return secure, nil
}

// store reads the store that the settings with a prefix name, or returns nil if they name none.
func (c *config) store(prefix, inline string, needsKey bool) (s *store, err error) {
	kind, path, password := strings.ToUpper(cmp.Or(c.get(prefix+".type"), "JKS")), c.get(prefix+".location"), c.get(prefix+".password")
	keyPassword := ""
	if needsKey {
		keyPassword = c.get("ssl.key.password")
	}
	var data []byte
	switch {
	case inline != "" && path != "":
		return nil, fmt.Errorf("%s is given both as a location and as PEM text: keep one", prefix)
	case inline != "":
		data, kind = []byte(inline), "PEM"
	case path == "":
		return nil, nil
	case kind != "PEM" && kind != "JKS" && kind != "PKCS12":
		return nil, fmt.Errorf("%s.type is %s, and isrsim reads only PEM, JKS and PKCS12", prefix, show(kind))
	default:
		if data, err = readStoreFile(path); err != nil {
			return nil, fmt.Errorf("%s.location: %w", prefix, err)
		}
	}
	switch {
	case kind == "PEM":
		s, err = readPEM(data, keyPassword, needsKey)
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}): // Java takes either of these formats under either name
		s, err = readJKS(data, password, cmp.Or(keyPassword, password), needsKey)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		err = fmt.Errorf("the file is PEM, so set %s.type=PEM", prefix)
	default:
		s, err = readPKCS12(data, password, needsKey)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", prefix, err)
	case needsKey && s.key == nil:
		return nil, fmt.Errorf("%s has no private key (in PEM it must be PKCS #8, as for Kafka)", prefix)
	case s.certificates == nil:
		return nil, fmt.Errorf("%s has no certificate", prefix)
	}
	return s, nil
}

func readStoreFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	return textfile.ReadBytes(file, mostFileBytes)
}

// pemBlock takes any spacing, unlike package pem, because a properties file joins the lines of a value.
var pemBlock = regexp.MustCompile(`-+BEGIN ([A-Z ]+?)-+([\w+/=\s]*)-+END`)

func readPEM(data []byte, keyPassword string, needsKey bool) (*store, error) {
	s := &store{}
	for _, m := range pemBlock.FindAllStringSubmatch(string(data), -1) {
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(m[2]), ""))
		switch {
		case err != nil:
		case m[1] == "CERTIFICATE":
			s.certificates = append(s.certificates, der)
		case needsKey && m[1] == "PRIVATE KEY":
			s.key, err = x509.ParsePKCS8PrivateKey(der)
		case needsKey && m[1] == "ENCRYPTED PRIVATE KEY":
			if s.key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(keyPassword)); err != nil {
				return nil, errors.New("the key cannot be decrypted: ssl.key.password is wrong, or its cipher is older than PBES2")
			}
		}
		if err != nil {
			return nil, fmt.Errorf("its %s is damaged", m[1])
		}
	}
	return s, nil
}

func readJKS(data []byte, password, keyPassword string, needsKey bool) (*store, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	// The password guards only a digest, which Java does not check if none is given.
	if err := jks.Load(bytes.NewReader(data), []byte(password)); err != nil && (password != "" || !strings.Contains(err.Error(), "invalid digest")) {
		return nil, errors.New("the password is wrong, or the file is damaged")
	}
	s := &store{}
	for _, alias := range jks.Aliases() {
		chain, noKey := jks.GetPrivateKeyEntryCertificateChain(alias)
		if trusted, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			chain = []keystore.Certificate{trusted.Certificate}
		}
		if needsKey && (noKey != nil || s.key != nil) {
			continue
		}
		if needsKey {
			entry, err := jks.GetPrivateKeyEntry(alias, []byte(keyPassword))
			if err == nil {
				s.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
			}
			if err != nil {
				return nil, errors.New("the key cannot be decrypted: is ssl.key.password wrong?")
			}
		} else {
			chain = chain[:min(len(chain), 1)]
		}
		for _, certificate := range chain {
			s.certificates = append(s.certificates, certificate.Content)
		}
	}
	return s, nil
}

func readPKCS12(data []byte, password string, needsKey bool) (*store, error) {
	s := &store{}
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	if err != nil || needsKey {
		key, leaf, rest, keyErr := pkcs12.DecodeChain(data, password)
		if keyErr == nil {
			s.key, certificates, err = key, append([]*x509.Certificate{leaf}, rest...), nil
		} else if err != nil && needsKey {
			err = keyErr
		}
	}
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, errors.New("the password is wrong or missing")
	} else if err != nil {
		return nil, fmt.Errorf("the file is neither JKS nor PKCS12 that can be read: %w", err)
	}
	for _, certificate := range certificates {
		s.certificates = append(s.certificates, certificate.Raw)
	}
	return s, nil
}
