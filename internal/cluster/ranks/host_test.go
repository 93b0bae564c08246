package ranks

import "testing"

func TestRanksShareTheirHost(t *testing.T) {
	all := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for _, c := range []struct {
		name    string
		seats   []seat
		threads int
		want    Share
	}{
		{"unbound", []seat{{"a", all}, {"a", all}, {"b", all}}, 8, Share{2, 4}},
		{"bound apart", []seat{{"a", all[:4]}, {"a", all[4:]}}, 4, Share{2, 4}},
		{"bound to sockets", []seat{{"a", all[:4]}, {"a", all[4:]}, {"a", all[:4]}, {"a", all[4:]}}, 4, Share{4, 2}},
		{"more ranks than cores", []seat{{"a", nil}, {"a", nil}, {"a", nil}}, 2, Share{3, 1}},
	} {
		if got := shareOf(c.seats, 0, c.threads); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}
