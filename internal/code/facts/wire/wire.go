// Package wire is a compact binary form with a checksum. One function describes a
// record to a Coder, which either writes or reads it, so the two cannot drift apart.
package wire

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// ErrDamaged says that data is not what Encode made with the same seal.
var ErrDamaged = errors.New("the record is damaged")

const sumSize = 8

// Coder writes or reads values. When writing it changes none of them.
type Coder struct {
	out     []byte
	in      string
	at      int
	reading bool
	failed  bool
}

// Encode returns the record that code describes. It decodes only with the same seal.
func Encode(seal uint64, code func(*Coder)) string {
	c := Coder{out: make([]byte, 0, 1024)}
	code(&c)
	return string(binary.LittleEndian.AppendUint64(c.out, xxhash.Sum64(c.out)^seal))
}

// Decode fills the zero values that code describes. Their strings share data's memory.
func Decode(data string, seal uint64, code func(*Coder)) error {
	end := len(data) - sumSize
	if end < 0 || binary.LittleEndian.Uint64([]byte(data[end:])) != xxhash.Sum64String(data[:end])^seal {
		return ErrDamaged
	}
	c := Coder{in: data[:end], reading: true}
	if code(&c); c.failed || c.at != end {
		return ErrDamaged
	}
	return nil
}

// Reading reports whether values are being filled in.
func (c *Coder) Reading() bool { return c.reading }

// Fail makes Decode return ErrDamaged. All that is read afterwards is zero.
func (c *Coder) Fail() { c.failed, c.at = true, len(c.in) }

func (c *Coder) read() uint64 {
	var value uint64
	for at, shift := c.at, uint(0); at < len(c.in); at, shift = at+1, shift+7 {
		b := c.in[at]
		if value |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			c.at = at + 1
			return value
		}
	}
	c.Fail()
	return 0
}

// Uint codes an unsigned number.
func Uint[T ~uint8 | ~uint32 | ~uint64](c *Coder, value *T) {
	if c.reading {
		*value = T(c.read())
	} else {
		c.out = binary.AppendUvarint(c.out, uint64(*value))
	}
}

// Int codes a signed number.
func Int[T ~int8 | ~int32 | ~int64](c *Coder, value *T) {
	if c.reading {
		folded := c.read()
		*value = T(int64(folded>>1) ^ -int64(folded&1))
	} else {
		c.out = binary.AppendVarint(c.out, int64(*value))
	}
}

// After codes a number by its distance from the last, which is shorter where numbers rise slowly.
func After(c *Coder, value, last *int32) {
	step := *value - *last
	if Int(c, &step); c.reading {
		*value = *last + step
	}
	*last = *value
}

// Suffix codes a string that is mostly the end of another, which has been coded before it.
func (c *Coder) Suffix(value *string, whole string) {
	var length uint32 // 0 if it is spelt out
	if !c.reading && strings.HasSuffix(whole, *value) {
		length = uint32(len(*value))
	}
	switch Uint(c, &length); {
	case length == 0:
		c.String(value)
	case int(length) > len(whole):
		c.Fail()
	case c.reading:
		*value = whole[len(whole)-int(length):]
	}
}

// Bool codes a truth value.
func (c *Coder) Bool(value *bool) {
	switch {
	case c.reading:
		*value = c.read() != 0
	case *value:
		c.out = append(c.out, 1)
	default:
		c.out = append(c.out, 0)
	}
}

// length codes a count of things that each take at least one byte.
func (c *Coder) length(n int) int {
	count := uint64(n)
	if Uint(c, &count); c.reading && count > uint64(len(c.in)-c.at) {
		c.Fail()
		return 0
	}
	return int(count)
}

// String codes any bytes.
func (c *Coder) String(value *string) {
	if n := c.length(len(*value)); c.reading {
		*value = c.in[c.at : c.at+n]
		c.at += n
	} else {
		c.out = append(c.out, *value...)
	}
}

// Slice codes the length of items and returns them, for the caller to code each. An empty slice is read as nil.
func Slice[T any](c *Coder, items *[]T) []T {
	if n := c.length(len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	return *items
}
