package awsecs

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnUrgentCallOvertakesThoseThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := newLimiter(quota{burst: 20, perSecond: 1}, 1), time.Now()
		for range 100 {
			go func() { _ = l.wait(t.Context(), false) }()
		}
		synctest.Wait()
		if err := l.wait(t.Context(), true); err != nil || time.Since(began) != 2*time.Second {
			t.Errorf("it went after %s by the test's clock (%v), want second in line", time.Since(began), err)
		}
	})
}

func TestOneThrottleCostsAQueueLittle(t *testing.T) {
	for _, urgent := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			l, began := newLimiter(quota{burst: 50, perSecond: 5}, 1), time.Now()
			call := func() {
				_ = l.wait(t.Context(), urgent)
				l.accepted()
			}
			var callers sync.WaitGroup
			for range 99 {
				callers.Go(call)
			}
			synctest.Wait()
			l.throttled()
			call()
			callers.Wait()
			if took := time.Since(began); took > 11*time.Second {
				t.Errorf("100 calls (urgent: %t) took %s by the test's clock, want about 10s", urgent, took)
			}
		})
	}
}

func TestThrottlingSlowsTheLimiterUntilCallsGetThroughAgain(t *testing.T) {
	l := newLimiter(quota{burst: 50, perSecond: 5}, 1)
	l.throttled()
	if !l.isEmpty() || l.tokens.Limit() >= 5 {
		t.Errorf("after a throttle it has %f tokens, at %f a second", l.tokens.Tokens(), l.tokens.Limit())
	}
	for range 20 {
		l.accepted()
	}
	if l.tokens.Limit() != 5 {
		t.Errorf("it came back to %f a second, want 5", l.tokens.Limit())
	}
}
