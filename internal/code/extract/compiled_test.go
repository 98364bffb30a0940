package extract

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

var compiledOutlines = []struct{ file, source, want string }{
	{"Cart.java", `package shop;
/** A cart. */
@Entity
public class Cart<T> extends Base {
    static final int MAX = 3;
    @Override public int size(String... tags) { int local = 0; return local; }
    @Test void works() {}
    interface Sink { void put(T item); }
    enum Mode { FAST }
    record Line(int count) {}
}
`, `class Cart exported decorated | public class Cart<T> extends Base | /** A cart. */
constant Cart.MAX static | static final int MAX = 3;
method Cart.size exported overrides | public int size(String... tags)
method Cart.works entry | void works()
interface Cart.Sink | interface Sink
method Cart.Sink.put exported abstract | void put(T item);
enum Cart.Mode | enum Mode
constant Cart.Mode.FAST exported static | FAST
class Cart.Line | record Line(int count)
property Cart.Line.count exported | int count
`},
	{"Cart.cs", `namespace Shop;
/// A cart.
[Table]
public partial class Cart : Base
#if ASYNC
    , IAsyncDisposable
#endif
{
    const int Max = 3;
    public int Size { get; set; }
    public override string ToString() => "";
    public static Cart operator +(Cart a, Cart b) => a;
}
record struct Line(int Count);
interface ISink {}
`, `class Cart exported decorated partial | public partial class Cart : Base , IAsyncDisposable | /// A cart.
constant Cart.Max static | const int Max = 3;
property Cart.Size exported | public int Size
method Cart.ToString exported overrides | public override string ToString()
method Cart.operator+ exported static entry | public static Cart operator +(Cart a, Cart b)
struct Line | record struct Line(int Count);
property Line.Count exported | int Count
interface ISink | interface ISink
`},
	{"cart.rs", `/// A cart.
#[derive(Debug)]
pub struct Cart<T> { items: Vec<T> }
impl<T> Default for Cart<T> {
    fn default() -> Self { let local = 1; todo!() }
}
pub trait Sink { fn put(&self); }
macro_rules! cart { () => {} }
#[cfg(test)]
mod tests {
    #[test]
    fn works() {}
}
`, `struct Cart exported | pub struct Cart<T> | /// A cart.
property Cart.items | items: Vec<T>
module impl Cart overrides entry partial | impl<T> Default for Cart<T>
method Cart.default static overrides | fn default() -> Self
interface Sink exported | pub trait Sink
method Sink.put exported abstract | fn put(&self);
macro cart | macro_rules! cart
module tests entry | mod tests
function tests.works entry | fn works()
`},
	{"cart.c", `#define MAX 3
/* A cart. */
typedef struct { int size; void (*free)(void *); } cart;
API int cart_add(cart *c) NOTHROW;
int broken(int a) { FOR_EACH(a, in, ) @; }
static cart *first(void) { int local = 0; return 0; }
int main(void) {}
`, `macro MAX exported | #define MAX 3
struct cart exported | typedef struct | /* A cart. */
property cart.size exported | int size;
property cart.free exported | void (*free)(void *);
function cart_add exported abstract | int cart_add(cart *c) NOTHROW;
function broken exported | int broken(int a)
function first static | static cart *first(void)
function main exported entry | int main(void)
`},
	{"cart.h", `namespace shop::v1 {
// A cart.
template <class T>
class SHOP_API Cart : public Base {
    int size_;
public:
    ~Cart();
    int size() const override;
    void lock()
        REQUIRES(mutex_);
};
PUSH_WARNINGS(4251)
template <class T> int Cart<T>::size() const { return size_; }
}
TEST(Cart, Works) {}
`, `module shop.v1 exported partial | namespace shop::v1
class shop.v1.Cart exported | class SHOP_API Cart : public Base | // A cart.
property shop.v1.Cart.size_ | int size_;
method shop.v1.Cart.~Cart exported abstract entry | ~Cart();
method shop.v1.Cart.size exported abstract overrides | int size() const override;
method shop.v1.Cart.lock exported abstract | void lock() REQUIRES(mutex_);
method shop.v1.Cart.size exported | int Cart<T>::size() const
function TEST(Cart,Works) exported entry | TEST(Cart, Works)
`},
}

func compiledOutline(t *testing.T, file, source string) string {
	t.Helper()
	read, err := BuiltIn().Of(file).Read([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	traits := []facts.Traits{facts.Exported, facts.Decorated, facts.Static, facts.Abstract, facts.Overrides, facts.Entry, facts.Partial}
	var out strings.Builder
	for _, s := range read.Symbols {
		fmt.Fprint(&out, s.Kind, " ", s.Qualified)
		for i, name := range strings.Fields("exported decorated static abstract overrides entry partial") {
			if s.Traits.Has(traits[i]) {
				out.WriteString(" " + name)
			}
		}
		if out.WriteString(" | " + s.Signature); s.Doc.End > 0 {
			fmt.Fprintf(&out, " | %s", s.Doc.In([]byte(source)))
		}
		out.WriteString("\n")
	}
	return out.String()
}

func TestCompiledOutlines(t *testing.T) {
	for _, c := range compiledOutlines {
		for _, newline := range []string{"\n", "\r\n"} {
			if got := compiledOutline(t, c.file, strings.ReplaceAll(c.source, "\n", newline)); got != c.want {
				t.Errorf("%s with %q:\n%s\nwant:\n%s", c.file, newline, got, c.want)
			}
		}
	}
}

func TestCompiledReadersBearDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range compiledOutlines {
		for range 200 {
			from := random.IntN(len(c.source))
			source := c.source[:from] + c.source[min(from+random.IntN(30), len(c.source)):]
			read, err := BuiltIn().Of(c.file).Read([]byte(source))
			if err != nil {
				t.Fatal(err)
			}
			for i, s := range read.Symbols {
				if int(s.Parent) >= i || s.Span.Start > s.Span.End || int(s.Span.End) > len(source) {
					t.Fatalf("%s is out of place in:\n%s", s.Qualified, source)
				}
			}
		}
	}
}
