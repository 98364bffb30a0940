package fleet_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.temporal.io/api/proxy"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/fleet/devserver"
)

const serverName, apiKey = "temporal.test", "open-sesame"

func testSecurity(t *testing.T, server *devserver.Server) {
	dir := t.TempDir()
	cert, key := selfSigned(t)
	otherCert, _ := selfSigned(t)
	testkit.WriteFiles(t, dir, map[string]string{"cert": cert, "key": key, "other": otherCert, "token": "\ufeff" + apiKey + "\r\n", "stale": "expired"})
	in := func(name string) string { return filepath.Join(dir, name) }
	s := newStory(t, startGateway(t, server, cert, key), 1)

	trust, identity := []string{"--tls-ca", in("cert"), "--tls-server-name", serverName}, []string{"--tls-cert", in("cert"), "--tls-key", in("key")}
	s.flags = append(s.flags, "--api-key-file", in("token"))
	s.submit(trust...).exits(2, "cannot use Temporal")
	s.flags = slices.Concat(s.flags, trust, identity)
	s.submit("--tls-ca", in("other")).exits(2, "unknown authority")
	s.submit("--tls-server-name", "other.test").exits(2, "not other.test")
	s.submit("--api-key-file", in("stale")).exits(2, "wrong API key")
	s.worker()
	s.env = append(slices.Clip(s.env), "TEMPORAL_API_KEY="+apiKey)
	s.submit("--api-key-file", "").exits(0)

	// A key is never sent in the clear, even to a server that would take it.
	newStory(t, server.Address, 1).submit("--api-key-file", in("token")).exits(2, "handshake")
}

// startGateway puts mutual TLS and an API key, which the development server lacks, in front of it.
func startGateway(t *testing.T, server *devserver.Server, cert, key string) (address string) {
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	must(t, err)
	clients := x509.NewCertPool()
	clients.AddCert(pair.Leaf)
	gateway := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert})),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, serve grpc.UnaryHandler) (any, error) {
			if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "authorization"), "Bearer "+apiKey) {
				return nil, status.Error(codes.Unauthenticated, "wrong API key")
			}
			return serve(ctx, request)
		}))
	upstream, err := server.Dial()
	must(t, err)
	t.Cleanup(upstream.Close)
	service, err := proxy.NewWorkflowServiceProxyServer(proxy.WorkflowServiceProxyOptions{Client: upstream.WorkflowService(), DisableHeaderForwarding: true})
	must(t, err)
	workflowservice.RegisterWorkflowServiceServer(gateway, service)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = gateway.Serve(listener) }()
	t.Cleanup(gateway.Stop)
	return listener.Addr().String()
}

func selfSigned(t *testing.T) (cert, key string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{serverName}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = serverName
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}
