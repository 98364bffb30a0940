package Shop::Cart;
use strict;
use parent qw(Shop::Base);
use Shop::Money;
use constant LIMIT => 10;
our $VERSION = '1.0';

# Adds one item.
sub add {
    my ($self, $item) = @_;
    my $text = <<"END";
sub not_this { }
END
    $item =~ s{\}}{)}g if $#{$item} > 0 && $text =~ /[{'"]/;
    return $self->total(Shop::Money->new($item), helper($h{s}));
}

=head1 TOTAL

sub nor_this {

=cut

sub total { $] > 5 && s,/+\(,,g }

package Shop::Util;
sub helper { LIMIT }
1;
