// Package sasl checks users' passwords, by PLAIN and by SCRAM. No error of its holds a password.
package sasl

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/xdg-go/scram"
)

// The mechanisms.
const (
	plain    = "PLAIN"
	scram256 = "SCRAM-SHA-256"
	scram512 = "SCRAM-SHA-512"
)

// Mechanisms returns the names of those that every user has.
func Mechanisms() []string { return []string{plain, scram256, scram512} }

// Users is safe for concurrent use.
type Users struct {
	passwords map[string]string
	stored    sync.Map // scram.StoredCredentials, by mechanism and name. Each takes milliseconds to derive.
}

// New takes passwords by name.
func New(passwords map[string]string) (*Users, error) {
	for name, password := range passwords {
		if name == "" || password == "" || strings.ContainsRune(name+password, 0) {
			return nil, errors.New("each user needs a name and a password, and neither may hold a NUL")
		}
	}
	return &Users{passwords: maps.Clone(passwords)}, nil
}

// Step takes a client's next message. The login has succeeded once it returns a user, and has failed once it returns an error.
type Step func(message []byte) (answer []byte, user string, err error)

// Begin returns nil for a mechanism that is not among [Mechanisms].
func (u *Users) Begin(mechanism string) Step {
	switch mechanism {
	case plain:
		return u.plain
	case scram256:
		return u.scram(mechanism, scram.SHA256)
	case scram512:
		return u.scram(mechanism, scram.SHA512)
	}
	return nil
}

// errNoUser does not repeat the name, which may be a password in the wrong place.
var errNoUser = errors.New("there is no such user")

func wrongPassword(user string) error { return fmt.Errorf("the password of %q is wrong", user) }

func (u *Users) plain(message []byte) ([]byte, string, error) {
	fields := strings.Split(string(message), "\x00")
	if len(fields) != 3 {
		return nil, "", errors.New("the message is not one of PLAIN")
	}
	actsAs, user, password := fields[0], fields[1], fields[2]
	switch want, known := u.passwords[user]; {
	case !known:
		return nil, "", errNoUser
	case subtle.ConstantTimeCompare([]byte(password), []byte(want)) == 0:
		return nil, "", wrongPassword(user)
	}
	return []byte{}, user, checkActsAs(user, actsAs)
}

func checkActsAs(user, actsAs string) error {
	if actsAs != "" && actsAs != user {
		return fmt.Errorf("%q asks to act as another user", user)
	}
	return nil
}

func (u *Users) scram(mechanism string, hash scram.HashGeneratorFcn) Step {
	server, _ := hash.NewServer(func(user string) (scram.StoredCredentials, error) { return u.credentials(mechanism, hash, user) }) // it never fails
	conversation := server.NewConversation()
	return func(message []byte) ([]byte, string, error) {
		answer, err := conversation.Step(string(message))
		switch user := conversation.Username(); {
		case conversation.Valid():
			return []byte(answer), user, checkActsAs(user, conversation.AuthzID())
		case err == nil:
			return []byte(answer), "", nil
		case errors.Is(err, errNoUser):
			return nil, "", errNoUser
		case answer == scram.ErrInvalidProof:
			return nil, "", wrongPassword(user)
		case answer == scram.ErrOtherError:
			return nil, "", errors.New("the client's nonce or proof is malformed. Like Kafka 4, isrsim refuses SCRAM from librdkafka before 2.6.1 for that")
		}
		return nil, "", fmt.Errorf("the message is not one of %s", mechanism) // the library's words may quote it
	}
}

func (u *Users) credentials(mechanism string, hash scram.HashGeneratorFcn, user string) (none scram.StoredCredentials, _ error) {
	const iterations = 4096 // Kafka's default, and the least that clients accept
	password, known := u.passwords[user]
	if !known {
		return none, errNoUser
	}
	key := [2]string{mechanism, user}
	if stored, ok := u.stored.Load(key); ok {
		return stored.(scram.StoredCredentials), nil
	}
	client, err := hash.NewClientUnprepped(user, password, "") // Kafka takes a password's bytes as they are
	if err != nil {
		return none, err
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
	if err == nil {
		u.stored.Store(key, stored)
	}
	return stored, err
}
