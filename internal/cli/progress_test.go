package cli

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/pinionhq/pinion/api"
)

func TestATerminalGetsALiveBoard(t *testing.T) {
	drawn := make(chan struct{})
	serve(t, answers{deployRoute: accepted, eventsRoute: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: %s\n\n", rolloutEvent)
		_ = http.NewResponseController(w).Flush()
		<-drawn
		stream(ended(api.RunStatusSucceeded))(w, r)
	})})
	t.Setenv("TERM", "xterm")
	person, program := terminal(t)
	code := make(chan int, 1)
	go func() { code <- Main(t.Context(), words("deploy -i a:1"), program, program, program) }()

	screen := bufio.NewReader(person)
	readUntil(t, screen, "shop/web  █████░░░░░ 1/2  rolling out")
	close(drawn)
	if rest := readUntil(t, screen, "Deploy on prod: succeeded"); !strings.HasSuffix(rest, ansi.EraseScreenBelow+"\r\n") {
		t.Errorf("the board is not erased before the verdict: %q", rest)
	}
	if got := <-code; got != exitOK {
		t.Errorf("exit code %d", got)
	}
}

// readUntil returns what comes before the line that holds text.
func readUntil(t *testing.T, screen *bufio.Reader, text string) string {
	t.Helper()
	var before strings.Builder
	for {
		line, err := screen.ReadString('\n')
		if err != nil {
			t.Fatalf("%v, with no %q in %q", err, text, before.String())
		}
		if strings.Contains(line, text) {
			return before.String()
		}
		before.WriteString(line)
	}
}
