// Package webhook delivers signed notifications, as Standard Webhooks or in
// Slack's format. A URL's path and query can be a secret, so no error holds them.
package webhook

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// The formats that Send knows.
const (
	FormatJSON  = "json"
	FormatSlack = "slack"
)

// Message is one notification.
type Message struct {
	// ID stays the same across retries, so that receivers can drop repeats.
	ID    string
	Event string
	At    time.Time
	// Text is a one-line summary, and all that Slack gets.
	Text string
	Data json.RawMessage
}

// NewSecret makes a signing secret in the Standard Webhooks form.
func NewSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Sender delivers messages. It is safe for concurrent use.
type Sender struct {
	// A bare transport follows no redirects.
	transport *http.Transport
}

const sendTimeout = 15 * time.Second

// NewSender makes a Sender. It uses no proxy, since a proxy would resolve names
// where the address guard cannot see them.
func NewSender() *Sender { return newSender(guardDial) }

func newSender(guard func(network, address string, conn syscall.RawConn) error) *Sender {
	return &Sender{transport: &http.Transport{
		DialContext:            (&net.Dialer{Timeout: 5 * time.Second, Control: guard}).DialContext,
		TLSHandshakeTimeout:    5 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		DisableKeepAlives:      true,
	}}
}

// Send makes one attempt at delivery. Any answer but a 2xx is an error.
func (s *Sender) Send(ctx context.Context, url, secret, format string, m Message) error {
	if err := CheckURL(url); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := signedRequest(ctx, url, secret, format, m)
	if err != nil {
		return err
	}
	host := request.URL.Host
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("send to %s: %w", host, safeCause(ctx, err))
	}
	_ = response.Body.Close()
	switch status := response.StatusCode; status / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("%s answered %d, and redirects are not followed; give the webhook its final URL", host, status)
	default:
		return fmt.Errorf("%s answered %d %s", host, status, http.StatusText(status))
	}
}

func signedRequest(ctx context.Context, url, secret, format string, m Message) (*http.Request, error) {
	body, err := payload(format, m)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, fmt.Errorf("read the signing secret: %w", err)
	}
	// Receivers refuse old timestamps, so each attempt is signed afresh.
	now := time.Now()
	signature, err := signer.Sign(m.ID, now, body)
	if err != nil {
		return nil, fmt.Errorf("sign the message: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, errMalformedURL
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Pinion")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

// slackEscaper keeps text from becoming a link or a mention such as <!channel>.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func payload(format string, m Message) ([]byte, error) {
	switch format {
	case FormatJSON:
		return json.Marshal(struct {
			Type      string          `json:"type"`
			Timestamp time.Time       `json:"timestamp"`
			Data      json.RawMessage `json:"data"`
		}{m.Event, m.At.UTC(), m.Data})
	case FormatSlack:
		// Slack has no escape for * _ ~ and `, so its formatting is turned off.
		return json.Marshal(struct {
			Text   string `json:"text"`
			Markup bool   `json:"mrkdwn"`
		}{Text: slackEscaper.Replace(m.Text)})
	}
	return nil, fmt.Errorf("%q is not a webhook format; use %s or %s", format, FormatJSON, FormatSlack)
}

// safeCause keeps only errors that cannot quote the answer, which may echo the URL.
func safeCause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return cause
	}
	return errors.New("it gave no valid HTTP answer; check the URL's scheme and port")
}
