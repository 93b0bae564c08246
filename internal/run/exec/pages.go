package exec

// promotedWork is the least work for which the clock is read, and the pages of dense tensors are looked at.
const promotedWork = 1e6

// promote moves the job's dense tensors towards huge pages. Sparse ones are read in order, and gain little.
func (r *Runner) promote() {
	arrays := make([][]byte, 0, 8)
	for _, t := range r.tensors {
		if t.Format.IsDense() {
			arrays = append(arrays, t.Values.Bytes)
		}
	}
	r.promoter.Promote(arrays)
}
