package tenon

// What the host offers: a log, and time zones, for which the sandbox has no database.

import (
	"errors"
	"fmt"
	"time"
	"unsafe"
)

// Level is the importance of a log line.
type Level string

// The levels, from least to most important.
const (
	Debug Level = "debug"
	Info  Level = "info"
	Warn  Level = "warn"
	Error Level = "error"
)

// Logf writes a line to the call's log.
func Logf(level Level, format string, args ...any) {
	message := textOf(fmt.Sprintf(format, args...))
	hostLog(string(level), message.String())
}

// ToCivil reads at on the clocks of an IANA time zone, such as "Europe/Paris".
// The result has a fixed offset: after changing its date or hour, pass it to [ToTimestamp].
func ToCivil(at time.Time, timeZone string) (time.Time, error) {
	civil, err := ask[civilTimeRecord](timeZone, func(out unsafe.Pointer) { hostToCivil(at.Unix(), timeZone, out) })
	if err != nil {
		return time.Time{}, err
	}
	return at.In(time.FixedZone(timeZone, int(civil.offsetSeconds))), nil
}

// ToTimestamp is the moment at which a time zone's clocks show wall, whose own location is ignored.
// A repeated time gives its first occurrence; a skipped one moves forward by the length of the gap.
func ToTimestamp(wall time.Time, timeZone string) (time.Time, error) {
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	seconds, err := ask[int64](timeZone, func(out unsafe.Pointer) {
		hostToTimestamp(int32(year), int32(month), int32(day), int32(hour), int32(minute), int32(second), 0, 0, 0, 0, timeZone, out)
	})
	if err != nil {
		return time.Time{}, err
	}
	return liftTime(seconds), nil
}

// ask calls a host function that returns result<Value, string>.
func ask[Value any](timeZone string, call func(out unsafe.Pointer)) (Value, error) {
	out := new(result[Value])
	// Room for an error that quotes the zone, so that copying it in cannot start a collection.
	reserve(4096 + 2*len(timeZone))
	call(unsafe.Pointer(out))
	if out.failed {
		return out.value, errors.New((*text)(unsafe.Pointer(&out.value)).String())
	}
	return out.value, nil
}

//go:wasmimport tenon:policy/host@1.1.0 log
func hostLog(level, message string)

//go:wasmimport tenon:policy/host@1.1.0 to-civil
func hostToCivil(at int64, timeZone string, out unsafe.Pointer)

//go:wasmimport tenon:policy/host@1.1.0 to-timestamp
func hostToTimestamp(
	year, month, day, hour, minute, second, weekday, offsetSeconds, extra, extraLen int32,
	timeZone string,
	out unsafe.Pointer,
)
