package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A querier is the pool of readers, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A columns function says where each of a query's columns goes in a T.
type columns[T any] func(*T) []any

func only[T any](value *T) []any { return []any{value} }

func all[T any](ctx context.Context, q querier, into columns[T], query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var found []T
	for rows.Next() {
		var row T
		if err := rows.Scan(into(&row)...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

// one returns the missing error when there is no row.
func one[T any](ctx context.Context, q querier, into columns[T], missing error, query string, args ...any) (T, error) {
	found, err := all(ctx, q, into, query, args...)
	if len(found) > 0 {
		return found[0], err
	}
	if err == nil {
		err = missing
	}
	return *new(T), err
}

// mustAffect runs a statement, and returns the missing error when it changed no row.
func (tx *change) mustAffect(missing error, query string, args ...any) error {
	result, err := tx.Exec(query, args...)
	if err != nil {
		return err
	}
	if changed, _ := result.RowsAffected(); changed == 0 {
		return missing
	}
	return nil
}

func now() int64 { return time.Now().UnixMilli() }

// asTime scans a column of Unix milliseconds. NULL is the zero time.
func asTime(t *time.Time) timeColumn { return timeColumn{Time: t} }

type timeColumn struct{ *time.Time }

func (t timeColumn) Scan(column any) error {
	if milliseconds, ok := column.(int64); ok {
		*t.Time = time.UnixMilli(milliseconds).UTC()
	}
	return nil
}

// asJSON reads or writes a column of JSON text.
func asJSON(value any) jsonColumn { return jsonColumn{value: value} }

type jsonColumn struct{ value any }

func (j jsonColumn) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.value)
}

func (j jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(2))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

func pack(text []byte) []byte { return compressor().EncodeAll(text, nil) }

func unpack(packed []byte, value any) error {
	text, err := decompressor().DecodeAll(packed, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// newID has 60 random bits, enough that an unlisted report cannot be guessed.
func newID() string { return strings.ToLower(rand.Text()[:12]) }

func newSecret() string { return "gpr_" + strings.ToLower(rand.Text()) }

// hashOf is a plain hash, which is as good as a slow one because secrets are long and random.
func hashOf(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
