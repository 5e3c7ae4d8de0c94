package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"
)

// TLSEnv is the variable that gives each server's [Server.TLSDir], as KIND=DIR
// on a line each.
const TLSEnv = "ROWJSON_TEST_TLS"

// The files in a [Server.TLSDir]. The server's own certificate names 127.0.0.1 alone.
const (
	CAFile         = "ca.pem"       // signed the server's certificate and the client's
	OtherCAFile    = "other-ca.pem" // signed neither
	ClientCertFile = "client.pem"   // names CertUser
	ClientKeyFile  = "client.key"
	HTTPSFile      = "https.url" // on Trino, the URL of its port for TLS, with an account and its password
)

// CertUser is the account that PostgreSQL lets in by a client certificate alone.
// A test creates it.
const CertUser = "certified"

// TLSDir returns the folder of the server's throwaway certificates. Every kind
// of database offers TLS, and none requires it.
func (s *Server) TLSDir() string { return s.path("tls") }

func (s *Server) tlsPath(name string) string { return s.path("tls/" + name) }

// A credential is a certificate and its key.
type credential struct {
	certificate     *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM string
}

// issue makes a certificate, which signs itself and may sign others if ca is nil.
func issue(name string, ca *credential) (*credential, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
	}
	if ip := net.ParseIP(name); ip != nil {
		template.IPAddresses = []net.IP{ip}
	}
	if ca == nil {
		template.IsCA, template.KeyUsage = true, x509.KeyUsageCertSign
		ca = &credential{certificate: template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.certificate, key.Public(), ca.key)
	if err != nil {
		return nil, err
	}
	certificate, parseErr := x509.ParseCertificate(der)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return &credential{
		certificate: certificate, key: key,
		certPEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		keyPEM:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
	}, errors.Join(parseErr, keyErr)
}

// writeCertificates fills TLSDir. server.pem holds the certificate and its key.
func (s *Server) writeCertificates() error {
	ca, err := issue("throwaway CA", nil)
	if err != nil {
		return err
	}
	other, otherErr := issue("another CA", nil)
	server, serverErr := issue(loopback, ca)
	client, clientErr := issue(CertUser, ca)
	if err := errors.Join(otherErr, serverErr, clientErr); err != nil {
		return err
	}
	for name, text := range map[string]string{
		CAFile: ca.certPEM, OtherCAFile: other.certPEM, ClientCertFile: client.certPEM, ClientKeyFile: client.keyPEM,
		"server.pem": server.certPEM + server.keyPEM,
	} {
		if err := s.write("tls/"+name, text); err != nil {
			return err
		}
	}
	// PostgreSQL takes only a key that is its own.
	_, err = unprivileged(s.tlsPath("server.pem"))
	return errors.Join(err, os.Chmod(s.tlsPath("server.pem"), 0o600))
}
