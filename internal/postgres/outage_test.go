package postgres

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

// pgx words a lost connection differently, by what it was doing at the time.
func TestEveryLostConnectionIsAnOutage(t *testing.T) {
	const hangUp = "SELECT pg_terminate_backend(pg_backend_pid())"
	s, ctx := withWeb(t), t.Context()
	for name, lose := range map[string]func(pgx.Tx) error{
		"in a statement": func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, hangUp)
			return err
		},
		"in a query": func(tx pgx.Tx) error { return tx.QueryRow(ctx, hangUp).Scan(nil) },
		"in a batch": func(tx pgx.Tx) error {
			var batch pgx.Batch
			batch.Queue(hangUp)
			return tx.SendBatch(ctx, &batch).Close()
		},
		"in a pipeline, as when pgx tidies its statement cache": func(tx pgx.Tx) error {
			pipeline := tx.Conn().PgConn().StartPipeline(ctx)
			pipeline.SendQueryParams(hangUp, nil, nil, nil, nil)
			_ = pipeline.Sync() // Close reports its error too.
			return pipeline.Close()
		},
		"before the commit": func(tx pgx.Tx) error {
			_, _ = tx.Exec(ctx, hangUp)
			return nil
		},
	} {
		if err := s.Write(ctx, func(tx *Tx) error { return lose(tx.tx) }); !IsUnavailable(err) {
			t.Errorf("%s: %v is not taken for an outage", name, err)
		}
	}
	if err := s.exec(ctx, "SELECT 1 / 0"); err == nil || IsUnavailable(err) {
		t.Errorf("a bad query gave %v, and must fail as no outage", err)
	}
}
