package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file holds all that the planner takes from a schedule's order of loops. With
// precompute.go, that is its whole part: the other commands rewrite the finished nests.

// ordersLoops reports whether a schedule puts any loop outside another.
func (c *catalog) ordersLoops() bool { return c.Schedule.Orders() }

// wantsPerfectNest reports whether a schedule needs every loop to be one of the nest's own.
func (c *catalog) wantsPerfectNest() bool { return c.Schedule.Flattens() }

// keepsOneNest reports whether a route is the one nest that a schedule's order speaks of.
func (c *catalog) keepsOneNest(r route) bool {
	return c.ordersLoops() && r.step.cost.violations == 0 && !slices.ContainsFunc(r.earlier, func(s *step) bool { return len(s.Vars) > 0 })
}

// isEarly reports whether the schedule wants another loop of the nest before v's.
func (f *fuser) isEarly(v *tree.Var, bound tree.VarSet) bool {
	return f.ordersLoops() && slices.ContainsFunc((f.pending&^bound).Filter(f.Statement.Vars), func(w *tree.Var) bool { return f.Schedule.Precedes(w, v) })
}

// violates reports whether a loop over v, just inside l, goes against the schedule.
func (f *fuser) violates(l loops, v *tree.Var) bool {
	return f.Schedule != nil && (f.isEarly(v, tree.Set(l.vars...)) ||
		l.lanes != v && f.Schedule.Index(v).Vector == schedule.Yes && !f.inside && slices.Contains(f.target.vars, v))
}

func (c *catalog) forbidsLanes(v *tree.Var) bool { return c.Schedule.Index(v).Vector == schedule.No }
