// Package builtin registers the Markov samplers that come with Chainmill. Import it for that effect.
package builtin
