package agent

import "gpurepro/repro"

// lowerLimits gives the limits that a run keeps to.
func lowerLimits(own, server repro.Limits) repro.Limits {
	return repro.Limits{
		Files:       lowerLimit(own.Files, server.Files),
		Bytes:       lowerLimit(own.Bytes, server.Bytes),
		Cases:       lowerLimit(own.Cases, server.Cases),
		Repeat:      lowerLimit(own.Repeat, server.Repeat),
		AttemptTime: lowerLimit(own.AttemptTime, server.AttemptTime),
		RunTime:     lowerLimit(own.RunTime, server.RunTime),
		InstallTime: lowerLimit(own.InstallTime, server.InstallTime),
		Log:         lowerLimit(own.Log, server.Log),
		Spans:       lowerLimit(own.Spans, server.Spans),
		Snapshots:   lowerLimit(own.Snapshots, server.Snapshots),
	}
}

// lowerLimit takes zero for a limit that the server did not send, as an older one may not.
func lowerLimit[T ~int | ~int64](own, server T) T {
	if server <= 0 {
		return own
	}
	return min(own, server)
}
