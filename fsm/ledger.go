package fsm

import (
	"encoding/binary"
	"slices"

	"hopring/internal/clicks"
	"hopring/internal/pb"
)

// clicksKey names one link, and no later one under its key.
func clicksKey(key []byte, nonce uint32) []byte {
	return binary.BigEndian.AppendUint32(append(append(make([]byte, 0, len(key)+5), key...), 0), nonce)
}

func splitClicksKey(id []byte) (key []byte, nonce uint32) {
	return id[:len(id)-5], binary.BigEndian.Uint32(id[len(id)-4:])
}

func dayKey(id []byte, day uint32) []byte { return binary.BigEndian.AppendUint32(slices.Clip(id), day) }

func (r *rows) clicks(key []byte, l *pb.Link) (n uint64) {
	r.with(rowClicks, clicksKey(key, l.Nonce), func(value []byte) error { n, _ = binary.Uvarint(value); return nil })
	return n
}

// ledger is one link's clicks, of which it reads only what is asked for.
type ledger struct {
	*rows
	id    []byte
	total uint64
	tally pb.Tally
	// earlier is nil until it has been read.
	earlier *pb.Series
	// refiled means that earlier has changed.
	refiled bool
}

// newLedger takes the value of the link's row, which is nil if it has none.
func (r *rows) newLedger(id, value []byte) *ledger {
	l := &ledger{rows: r, id: id}
	total, size := binary.Uvarint(value)
	l.total = total
	r.fail(l.tally.UnmarshalVT(value[max(size, 0):]))
	return l
}

func (r *rows) ledger(id []byte) (l *ledger) {
	if !r.with(rowClicks, id, func(value []byte) error { l = r.newLedger(id, value); return nil }) {
		return r.newLedger(id, nil)
	}
	return l
}

func (l *ledger) series() *pb.Series {
	if l.earlier == nil {
		if l.earlier = new(pb.Series); l.tally.Oldest != l.tally.Latest.GetDay() {
			l.get(rowSeries, l.id, l.earlier)
		}
	}
	return l.earlier
}

// totals returns the days that have detail, from one to another, in order.
func (l *ledger) totals(from, to uint32) (days []*pb.DayTotals) {
	latest := l.tally.Latest
	if from < latest.GetDay() {
		s := l.series()
		for i, day := range s.Days {
			if from <= day && day <= to {
				days = append(days, &pb.DayTotals{Day: day, Clicks: s.Clicks[i], Bots: s.Bots[i]})
			}
		}
	}
	if latest != nil && from <= latest.Day && latest.Day <= to {
		days = append(days, &pb.DayTotals{Day: latest.Day, Clicks: latest.Clicks, Bots: latest.Bots})
	}
	return days
}

// detail returns one of the days that totals lists.
func (l *ledger) detail(day uint32) *pb.Day {
	if day == l.tally.Latest.GetDay() {
		return l.tally.Latest
	}
	d := &pb.Day{Day: day}
	l.get(rowDay, dayKey(l.id, day), d)
	return d
}

// addDay adds a day's detail to a ledger and to its owner's summaries, but not to its totals. It keeps d.
func (t *txn) addDay(l *ledger, d *pb.Day) {
	added, latest := &pb.DayTotals{Day: d.Day, Clicks: d.Clicks, Bots: d.Bots}, l.tally.Latest
	t.pileUp(l.tally.Owner, d)
	l.tally.Split = l.tally.Split || clicks.IsSplit(d)
	switch {
	case latest == nil:
		l.tally.Latest, l.tally.Oldest = d, d.Day
	case d.Day == latest.Day:
		clicks.Merge(latest, d)
		d = latest
	case d.Day > latest.Day:
		t.file(l, latest)
		l.tally.Latest = d
	default:
		t.file(l, d)
	}
	t.summarize(l, added, d.Clicks)
}

// file puts a day in a row of its own, after adding to it what that has.
func (t *txn) file(l *ledger, d *pb.Day) {
	s := l.series()
	i, found := slices.BinarySearch(s.Days, d.Day)
	if found {
		clicks.Merge(d, l.detail(d.Day))
	} else {
		s.Days, s.Clicks, s.Bots = slices.Insert(s.Days, i, d.Day), slices.Insert(s.Clicks, i, 0), slices.Insert(s.Bots, i, 0)
	}
	s.Clicks[i], s.Bots[i], l.tally.Oldest, l.refiled = d.Clicks, d.Bots, s.Days[0], true
	t.put(rowDay, dayKey(l.id, d.Day), d)
}

// forget deletes the days before one. The totals stay.
func (t *txn) forget(l *ledger, before uint32) {
	s := l.series()
	for _, d := range l.totals(0, before-1) {
		if t.unsummarize(l, d); d.Day == l.tally.Latest.Day {
			l.tally.Latest = nil
			break
		}
		t.delete(rowDay, dayKey(l.id, d.Day))
		s.Days, s.Clicks, s.Bots, l.refiled = s.Days[1:], s.Clicks[1:], s.Bots[1:], true
	}
	if l.tally.Oldest = l.tally.Latest.GetDay(); len(s.Days) > 0 {
		l.tally.Oldest = s.Days[0]
	}
	t.saveSeries(l)
}

func (t *txn) saveSeries(l *ledger) {
	if l.refiled && len(l.earlier.Days) > 0 {
		t.put(rowSeries, l.id, l.earlier)
	} else if l.refiled {
		t.delete(rowSeries, l.id)
	}
	l.refiled = false
}

// save puts the total first, so that showing a link need not read the rest.
func (t *txn) save(l *ledger) {
	t.saveSeries(l)
	size := l.tally.SizeVT()
	value := binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64+size), l.total)
	_, err := l.tally.MarshalToSizedBufferVT(value[len(value) : len(value)+size])
	t.fail(err)
	t.set(rowClicks, l.id, value[:len(value)+size])
}
