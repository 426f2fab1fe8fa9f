package test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"hopring/test/rig"
)

// composeEnvironment returns each service's variables from docker-compose.yml, with this machine's addresses.
func composeEnvironment(t *testing.T, c *rig.Cluster) map[string][]string {
	var file struct {
		Services map[string]struct{ Environment map[string]string }
	}
	must(t, yaml.Unmarshal([]byte(read(t, "../docker-compose.yml")), &file))
	var swaps []string
	for _, n := range c.Nodes {
		swaps = append(swaps, n.Name+":7946", n.Peer, n.Name+":8080", n.HTTP)
	}
	given := map[string]string{"HOPRING_SECRET": c.Secret, "HOPRING_ADMIN_KEY": c.Key}
	environments := map[string][]string{}
	for service, s := range file.Services {
		for name, value := range s.Environment {
			value = os.Expand(value, func(variable string) string { return given[strings.Split(variable, ":")[0]] })
			environments[service] = append(environments[service], name+"="+strings.NewReplacer(swaps...).Replace(value))
		}
	}
	return environments
}

func TestRollingRestartBehindHAProxy(t *testing.T) {
	needs(t, "haproxy")
	c := newCluster(t)
	for range 3 {
		c.Add("")
	}
	environments := composeEnvironment(t, c)
	start := func(n *rig.Node) {
		n.Process = rig.Start(t, environments[n.Name], rig.Program, "serve", "--data", n.Data, "--listen", n.HTTP, "--peer", n.Peer)
	}
	for _, n := range c.Nodes {
		start(n)
	}
	if status := c.Settle(); status.Tolerates.Zones != 1 {
		t.Fatalf("%+v", status)
	}
	c.Must("probe", "ready")
	var balancers []*rig.Node
	for _, name := range []string{"balancer1", "balancer2"} {
		b := &rig.Node{Name: name, HTTP: rig.Loopback(rig.FreePort())}
		b.Process = rig.Start(t, append(environments[name], "LISTEN="+b.HTTP), "haproxy", "-db", "-f", "../deploy/haproxy.cfg")
		awaitStatus(t, b, "-/ready", http.StatusOK)
		balancers = append(balancers, b)
	}
	must(t, redirects(balancers[0], admin(t, c, balancers[1]).seed(3, 32_700)))

	load, w := startLoad(t, c, rig.URLs(balancers)...), startWriters(t, c, balancers[0])
	for _, n := range c.Nodes {
		if code := n.Stop(t); code != 0 {
			t.Fatalf("%s exited with %d", n.Name, code)
		}
		w.await(50)
		start(n)
		c.Settle()
	}
	if w.stop(); len(w.failures) > 0 {
		t.Errorf("%d writes failed: %v", len(w.failures), w.failures[0])
	}
	load.finish()
}

func metrics(c *rig.Cluster, n *rig.Node) answer {
	return visit(n, "-/metrics", "Authorization", "Bearer "+c.Key)
}

func TestMetricsAndLogs(t *testing.T) {
	c := newCluster(t, "--log-format", "json").Found("a", "b", "c")
	n := c.Nodes[0]
	links := admin(t, c, n).seed(10, 0)
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, numbered(1)) }))
	defer source.Close()
	withEnvironments(c).Must("vanity", "env", "prod", "--source", source.URL)
	c.Must("vanity", "refresh", "--env", "prod")
	logged := n.Log()
	must(t, errors.Join(redirects(n, links), redirects(n, links)))
	for i := range 50 {
		visit(n, fmt.Sprint("unknown", i))
		send("BREW"+strings.Repeat("X", i), n.URL()+"/api/v1/"+rand.Text(), nil)
	}
	if a := visit(n, "-/metrics"); a.Status != http.StatusUnauthorized {
		t.Errorf("without a key: %v", a)
	}
	text := metrics(c, n).Body
	for _, line := range []string{`hopring_requests_total{code="302",kind="redirect"} 20`, `hopring_requests_total{code="404",kind="api"} 50`, "hopring_members_reachable 3"} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("no %s in\n%s", line, text)
		}
	}
	if series := strings.Count(text, "\nhopring_requests_total"); series > 15 {
		t.Errorf("%d series of requests", series)
	}
	for _, name := range regexp.MustCompile(`(hopring|process)_\w+`).FindAllString(read(t, "../deploy/alerts.yml")+read(t, "../deploy/dashboard.json"), -1) {
		if !regexp.MustCompile(`(?m)^` + name + `[{ ]`).MatchString(text) {
			t.Errorf("deploy/ uses %s, which a node does not have", name)
		}
	}
	for line := range strings.Lines(n.Log()) {
		if level := decode[map[string]any](t, line)["level"]; level != "INFO" || !strings.Contains(logged, line) {
			t.Errorf("with all well, it logged %s", line)
		}
	}

	needs(t, "promtool")
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(text)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v: %q", err, out)
	}
}

func writeCertificate(t *testing.T, dir string, serial int64) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, errors.Join(err,
		os.WriteFile(filepath.Join(dir, "cert"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
		os.WriteFile(filepath.Join(dir, "key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)))
}

func TestHTTPSFollowsItsFiles(t *testing.T) {
	c, dir := newCluster(t), t.TempDir()
	n := c.Add("", "--tls-cert", filepath.Join(dir, "cert"), "--tls-key", filepath.Join(dir, "key"))
	exits(t, n.Start(), "--tls-cert", "no such file")
	serves := func(serial int64) func() error {
		return func() error {
			conn, err := tls.Dial("tcp", n.HTTP, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2", "http/1.1"}})
			if err != nil {
				return err
			}
			defer conn.Close()
			if state := conn.ConnectionState(); state.PeerCertificates[0].SerialNumber.Int64() != serial || state.NegotiatedProtocol == "h2" {
				return fmt.Errorf("serial %v over %q", state.PeerCertificates[0].SerialNumber, state.NegotiatedProtocol)
			}
			return nil
		}
	}
	writeCertificate(t, dir, 1)
	n.Start().AwaitLog("ready")
	must(t, serves(1)())

	must(t, os.WriteFile(filepath.Join(dir, "key"), []byte("half written"), 0o600))
	rig.Eventually(t, "it meets the broken key", func() error {
		if must(t, serves(1)()); !strings.Contains(n.Log(), "still serving the old one") {
			return errors.New(n.Log())
		}
		return nil
	})
	writeCertificate(t, dir, 2)
	rig.Eventually(t, "it serves the new certificate", serves(2))
	fails(t, c.Run("status", "--url", "https://"+n.HTTP), 1, "is not trusted", "SSL_CERT_FILE")
	if runtime.GOOS == "linux" { // Elsewhere Go does not read SSL_CERT_FILE.
		o := c.RunWith(append(c.Env(), "SSL_CERT_FILE="+filepath.Join(dir, "cert")), "", "links", "create", "https://example.com", "--url", "https://"+n.HTTP)
		if !strings.HasPrefix(o.Out, "https://"+n.HTTP+"/") {
			t.Errorf("%+v", o)
		}
	}
}
