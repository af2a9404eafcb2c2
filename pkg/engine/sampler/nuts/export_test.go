package nuts

import "github.com/chainmill/chainmill/pkg/engine/sampler"

func SetStepSize(k sampler.Kernel, size float64) { k.(*kernel).stepSize = size }
