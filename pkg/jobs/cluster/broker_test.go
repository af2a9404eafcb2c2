package cluster

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/chainmill/chainmill/pkg/jobs"
)

func wantRefusal(t *testing.T, o Options, words string) {
	t.Helper()
	if _, err := tryOpen(t, o); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "sesame") {
		t.Errorf("%s gave %v, want an error about %q that has no secret", o.URL, err, words)
	}
}

func TestAPasswordIsNeverQuoted(t *testing.T) {
	for _, secret := range []string{"mill:sesame/x", "mill:sesame%x", "mill:sesame,x", "mill:sesame x", "mill:sesame#x", "mill:1?sesame", "sesame/x", "sesame,x"} {
		if err := checkURL("nats://" + secret + "@127.0.0.1:4222"); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gave %v", secret, err)
		}
	}
	must(t, errors.Join(checkURL("127.0.0.1:4222, [::1]:4222,"), checkURL("tls://a:b@127.0.0.1,tls://a:b@[::1]")))

	broker := startBroker(t, &server.Options{Username: "mill", Password: "sesame/x"})
	with := func(password string) string { return strings.Replace(broker.URL, "//", "//mill:"+password+"@", 1) }
	wantRefusal(t, Options{URL: with("sesame")}, "Authorization")
	wantRefusal(t, Options{URL: with("sesame%2Fx") + "x"}, "percent-encode")
	core, logs := observer.New(zap.DebugLevel)
	s, err := tryOpen(t, Options{URL: with("sesame%2Fx"), Log: zap.New(core)})
	must(t, err)
	broker.Stop()
	await(t, logs, "the broker is away")
	must(t, broker.Resume())
	await(t, logs, "the broker is back")
	must(t, s.Close())
	for _, entry := range logs.All() {
		if text, _ := entry.ContextMap()["error"].(string); strings.Contains(entry.Message+text, "sesame") {
			t.Errorf("the log has %v", entry)
		}
	}
}

func await(t *testing.T, logs *observer.ObservedLogs, message string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); logs.FilterMessage(message).Len() == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the log never said %q", message)
		}
	}
}

func TestCredentialsFile(t *testing.T) {
	key := func(pair nkeys.KeyPair, err error) (nkeys.KeyPair, string) {
		must(t, err)
		public, err := pair.PublicKey()
		must(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		must(t, err)
		return token
	}
	credentials := func(account nkeys.KeyPair) string {
		user, id := key(nkeys.CreateUser())
		seed, err := user.Seed()
		must(t, err)
		text, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(id), account), seed)
		path := filepath.Join(t.TempDir(), "mill.creds")
		must(t, errors.Join(err, os.WriteFile(path, text, 0o600)))
		return path
	}
	operator, operatorID := key(nkeys.CreateOperator())
	account, accountID := key(nkeys.CreateAccount())
	stranger, _ := key(nkeys.CreateAccount())
	_, systemID := key(nkeys.CreateAccount())
	claims, accounts := jwt.NewAccountClaims(accountID), new(server.MemAccResolver)
	claims.Limits.DiskStorage = 4 << 20
	must(t, errors.Join(accounts.Store(accountID, sign(claims, operator)), accounts.Store(systemID, sign(jwt.NewAccountClaims(systemID), operator))))
	broker := startBroker(t, &server.Options{TrustedKeys: []string{operatorID}, AccountResolver: accounts, SystemAccount: systemID, AuthTimeout: 30})

	s, err := tryOpen(t, Options{URL: broker.URL, Credentials: credentials(account)})
	must(t, err)
	must(t, s.Put(t.Context(), jobWith("small", 1<<20)))
	if err := s.Put(t.Context(), jobWith("large", 4<<20)); !errors.Is(err, jobs.ErrStorageFull) {
		t.Errorf("a job too large for the account got %v", err)
	}
	wantRefusal(t, Options{URL: broker.URL, Credentials: credentials(stranger)}, "Authorization")
	wantRefusal(t, Options{URL: broker.URL, Credentials: "missing.creds"}, "missing.creds")
}

func TestOpenRefusesABrokerThatItCannotUse(t *testing.T) {
	wantRefusal(t, Options{URL: startBroker(t, &server.Options{MaxPayload: 1 << 19}).URL}, "max_payload")

	url := startBroker(t, &server.Options{}).URL
	s, err := tryOpen(t, Options{URL: url})
	must(t, err)
	config := s.records.CachedInfo().Config
	config.Metadata = map[string]string{formatKey: "99"}
	_, err = s.js.UpdateStream(t.Context(), config)
	must(t, err)
	wantRefusal(t, Options{URL: url}, `format "99"`)
}

func TestAReplicaLeavesABrokerThatWasWiped(t *testing.T) {
	options := &server.Options{}
	broker := startBroker(t, options)
	core, logs := observer.New(zap.InfoLevel)
	old, err := tryOpen(t, Options{URL: broker.URL, Log: zap.New(core)})
	must(t, err)
	must(t, old.Put(t.Context(), jobWith("old", 1)))
	broker.Stop()
	must(t, errors.Join(os.RemoveAll(options.StoreDir), broker.Resume()))
	fresh, err := tryOpen(t, Options{URL: broker.URL})
	must(t, err)
	must(t, errors.Join(fresh.Put(t.Context(), jobWith("a", 1)), fresh.Put(t.Context(), jobWith("b", 1))))
	await(t, logs, "leaving the cluster")
	if _, err := old.Get(t.Context(), "old"); !errors.Is(err, errAway) {
		t.Errorf("the job that was wiped gave %v", err)
	}
}
