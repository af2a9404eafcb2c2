package method

import "slices"

// mostBatches bounds the batches of a chain. When they are full, neighbours merge.
const mostBatches = 32

// batches sums up one chain's draws of some coordinates.
type batches struct {
	Draws int
	// Rows each have a number for every coordinate: the first draw, from which the rest are
	// measured; the sum of squares; and then the sum of each batch.
	Rows []float64
}

const headRows = 2

// length is the number of draws in a full batch.
func (b *batches) length() int {
	length := 1
	for b.Draws > mostBatches*length {
		length *= 2
	}
	return length
}

// size is the number of values that the batches hold for each coordinate.
func (b *batches) size() int {
	if b.Draws == 0 {
		return 0
	}
	return headRows + (b.Draws-1)/b.length() + 1
}

// add takes some coordinates of points, which lie one after another.
func (b *batches) add(points []float64, dim int, coordinates []int) {
	k := len(coordinates)
	if k == 0 {
		return
	}
	length := b.length()
	for x := range slices.Chunk(points, dim) {
		switch b.Draws {
		case 0:
			b.Rows = make([]float64, headRows*k)
			for j, c := range coordinates {
				b.Rows[j] = x[c]
			}
		case mostBatches * length:
			sums := b.Rows[headRows*k:]
			for i := range len(sums) / 2 {
				sums[i] = sums[i+i/k*k] + sums[i+i/k*k+k]
			}
			b.Rows, length = b.Rows[:len(b.Rows)-len(sums)/2], 2*length
		}
		if b.Draws%length == 0 {
			b.Rows = append(b.Rows, make([]float64, k)...)
		}
		first, squares, sums := b.Rows[:k], b.Rows[k:2*k], b.Rows[len(b.Rows)-k:]
		for j, c := range coordinates {
			d := x[c] - first[j]
			sums[j], squares[j] = sums[j]+d, squares[j]+d*d
		}
		b.Draws++
	}
}
