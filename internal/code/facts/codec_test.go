package facts

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// fill sets every field by reflection, so a field that the codec lacks does not come back.
func fill(random *rand.Rand, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(random, field)
		}
	case reflect.Slice:
		for range random.IntN(4) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			fill(random, v.Index(v.Len()-1))
		}
	case reflect.Pointer:
		if random.IntN(2) == 0 {
			v.Set(reflect.New(v.Type().Elem()))
			fill(random, v.Elem())
		}
	case reflect.String:
		v.SetString([]string{"", "repeated", "\x00\xff", strconv.Itoa(random.Int())}[random.IntN(4)])
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		v.SetInt(int64(random.Uint64()) >> random.IntN(64))
	default:
		v.SetUint(random.Uint64() >> random.IntN(64))
	}
}

func randomFile(seed uint64) *File {
	f := new(File)
	fill(rand.New(rand.NewPCG(seed, 1)), reflect.ValueOf(f).Elem())
	return f
}

func TestEveryFieldSurvivesTheCodec(t *testing.T) {
	for seed := range uint64(200) {
		f := randomFile(seed)
		got, err := Decode(Encode(f, seed), seed)
		if err != nil || !reflect.DeepEqual(f, got) {
			t.Fatalf("seed %d: %v\n%s", seed, err, cmp.Diff(f, got))
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	data := Encode(randomFile(3), 7)
	if _, err := Decode(data, 8); !errors.Is(err, wire.ErrDamaged) {
		t.Errorf("another's seal: %v", err)
	}
	for i := range len(data) {
		flipped := []byte(data)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range []string{data[:i], string(flipped)} {
			if _, err := Decode(damaged, 7); !errors.Is(err, wire.ErrDamaged) {
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}
}

// FuzzDecode gives its input a right checksum, so that the reader behind it is reached.
func FuzzDecode(f *testing.F) {
	for seed := range uint64(4) {
		data := Encode(randomFile(seed), 0)
		f.Add([]byte(data[:len(data)-8]))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		first, err := Decode(string(body)+string(binary.LittleEndian.AppendUint64(nil, xxhash.Sum64(body))), 0)
		if err != nil {
			return
		}
		if second, err := Decode(Encode(first, 0), 0); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%v\n%s", err, cmp.Diff(first, second))
		}
	})
}
