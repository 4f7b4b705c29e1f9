package isrsim_test

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

var hammerings = flag.Int("hammerings", 4, "how many seeds the hammer tries on each driver")

type call func(ctx context.Context, id kafka.BrokerID) error

// everyCall has a call of each method of a cluster and its partition but Close, by name.
func everyCall(r rig) map[string]call {
	move := func(id kafka.BrokerID) isrsim.Reassignment {
		return isrsim.Reassignment{Moves: []kafka.Move{{Partition: r.p.ID(), Replicas: []kafka.BrokerID{id, id%3 + 1}}}, Throttle: 1e6}
	}
	fault := func(do func(kafka.BrokerID) error) call {
		return func(_ context.Context, id kafka.BrokerID) error { return do(id) }
	}
	look := func(do func()) call {
		return func(context.Context, kafka.BrokerID) error { do(); return nil }
	}
	type ctx = context.Context
	type id = kafka.BrokerID
	return map[string]call{
		"Crash": fault(r.Crash), "Start": fault(r.Start), "Pause": fault(r.Pause), "Resume": fault(r.Resume), "PowerOff": fault(r.PowerOff),
		"Flush": fault(r.Flush), "FailDisk": fault(r.FailDisk), "WipeDisk": fault(r.WipeDisk), "Stop": r.Stop, "Failover": r.Failover,
		"LimitDisk":              fault(func(b id) error { return r.LimitDisk(b, 1e6) }),
		"ResizeDir":              fault(func(b id) error { return r.ResizeDir(b, int(b)%3, []int64{100, 2e6, 0}[b%3]) }),
		"FailDir":                fault(func(b id) error { return r.FailDir(b, 1+int(b)%2) }),
		"WipeDir":                fault(func(b id) error { return r.WipeDir(b, 1+int(b)%2) }),
		"DetachDir":              fault(func(b id) error { return r.DetachDir(b, 1+int(b)%2) }),
		"AttachDir":              fault(func(b id) error { return r.AttachDir(b, isrsim.AllDirs) }),
		"LogDirs":                fault(func(b id) error { return errOf(r.LogDirs(b)) }),
		"Cut":                    fault(func(b id) error { return r.Cut(b) }),
		"Link":                   fault(func(b id) error { return r.Link(b, isrsim.Link{Loss: 0.2}) }),
		"Heal":                   fault(func(id) error { return r.Heal() }),
		"Fill":                   fault(func(b id) error { return r.Fill(isrsim.Fill{Topic: r.p.ID().Topic, Bytes: int64(b) * 1e6}) }),
		"Stall":                  fault(func(b id) error { return r.Stall(b, r.p.ID()) }),
		"Unstall":                fault(func(b id) error { return r.Unstall(b) }),
		"PreferDir":              fault(func(b id) error { return r.PreferDir(b, 1, kafka.TopicPartition{Topic: "later"}) }),
		"Restart":                r.Restart,
		"Nodes":                  fault(func(b id) error { return r.Nodes(b, b%3+1).Cut() }),
		"Rack":                   fault(func(id) error { return r.Rack("a").Crash() }),
		"Leader":                 fault(func(id) error { return r.p.Leader().Crash() }),
		"ControllerNode":         func(c ctx, _ id) error { return r.ControllerNode().Restart(c) },
		"Restart of the quorum":  func(c ctx, _ id) error { return r.Restart(c, kafka.Quorum) },
		"Cluster.ElectPreferred": func(c ctx, _ id) error { return r.ElectPreferred(c) },
		"Advertised":             fault(func(b id) error { return errOf(r.p.Advertised(b)) }), "Health": look(func() { r.Health() }),
		"StoreStatus": look(func() { r.StoreStatus() }),

		"Brokers": look(func() { r.Brokers() }), "Controller": look(func() { r.Controller() }), "Diagnose": look(func() { r.Diagnose() }),
		"Metrics": look(func() { r.Metrics() }), "Now": look(func() { r.Now() }), "Profile": look(func() { r.Profile() }),
		"Report": look(func() { r.Report() }), "Seed": look(func() { r.Seed() }), "Settings": look(func() { r.Settings() }),
		"Topics": look(func() { r.Topics() }), "Totals": look(func() { r.Totals() }), "Warnings": look(func() { r.Warnings() }),
		"Group": func(context.Context, id) error { r.Group("g").State(); return r.Group("g").Expire("m") }, "Groups": look(func() { r.Groups() }),
		"Producers": look(func() { r.Producers() }), "Consumers": look(func() { r.Consumers() }),
		"Story": look(func() { r.p.Story(1) }), "ID": look(func() { r.p.ID() }),
		"Listen":       look(func() { r.Listen(func(event.Event) {})() }),
		"AddInvariant": fault(func(b id) error { return r.AddInvariant("mine-"+b.String(), func(event.Event) error { return nil }) }),
		"Broker":       fault(func(b id) error { return errOf(r.Broker(b)) }),
		"Replica":      fault(func(b id) error { return errOf(r.p.Replica(b)) }),
		"Records":      fault(func(b id) error { return errOf(r.p.Records(b)) }),
		"State":        fault(func(id) error { return errOf(r.p.State()) }),
		"Partition":    fault(func(id) error { return errOf(r.Partition(r.p.ID()).Totals()) }),

		"Produce":        func(c ctx, _ id) error { return errOf(r.p.Produce(c, isrsim.Produce{Records: isrsim.Values("a")})) },
		"Via":            func(c ctx, b id) error { return errOf(r.p.Via(b).Produce(c, isrsim.Produce{})) },
		"ProduceAsync":   fault(func(id) error { return errOf(r.p.ProduceAsync(isrsim.Produce{})) }),
		"Fetch":          func(c ctx, _ id) error { return errOf(r.p.Fetch(c, isrsim.Fetch{})) },
		"EarliestOffset": func(c ctx, _ id) error { return errOf(r.p.EarliestOffset(c)) },
		"DeleteRecords":  func(c ctx, _ id) error { return errOf(r.p.DeleteRecords(c, 0)) },
		"LatestOffset":   func(c ctx, _ id) error { return errOf(r.p.LatestOffset(c)) },
		"StartProducer": func(c ctx, _ id) error {
			p, err := r.StartProducer(isrsim.Load{Topic: "t", Rate: 1})
			if err != nil {
				return err
			}
			return errors.Join(p.Send(0, isrsim.Values("b")...), p.SetRate(2), p.Stop(), p.Flush(c))
		},
		"TxnProducers": look(func() { r.TxnProducers() }), "Visible": fault(func(id) error { return errOf(r.p.Visible()) }),
		"StartTxnProducer": func(c ctx, b id) error {
			p, err := r.StartTxnProducer(isrsim.Transactional{ID: "p" + b.String()})
			if err != nil {
				return err
			}
			p.State()
			return errors.Join(p.Init(c), p.Begin(), p.Send(r.p.ID(), isrsim.Produce{Records: isrsim.Values("c")}), p.Flush(c), p.SendOffset(c, "g", r.p.ID(), 1),
				p.CommitAsync(), p.Commit(c), p.Send(r.p.ID(), isrsim.Produce{Count: 2}), p.Abort(c), p.Crash())
		},
		"Transaction": look(func() { r.Transaction("p1").State() }), "Transactions": look(func() { r.Transactions() }),
		"StartConsumer as a job": func(c ctx, b id) error {
			_, _ = r.CreateTopic(c, "out", isrsim.Topic{}) // it may be there already
			job, err := r.StartConsumer(isrsim.Consume{Topic: "t", Group: "job" + b.String(), Output: "out", TransactionalID: "job" + b.String()})
			if err != nil {
				return err
			}
			return errors.Join(job.Pause(), r.Wait(c, time.Second), job.Resume(), job.Stop())
		},
		"Group.Commit": func(c ctx, b id) error { return r.Group("g"+b.String()).Commit(c, r.p.ID(), int64(b)) },
		"StartConsumer as a member": fault(func(b id) error {
			return errOf(r.StartConsumer(isrsim.Consume{Topic: "t", Group: "g", Member: "m" + b.String()}))
		}),
		"StartConsumer": fault(func(b id) error {
			c, err := r.StartConsumer(isrsim.Consume{Topic: "t", Group: "g" + b.String()})
			if err != nil {
				return err
			}
			c.State()
			c.Sources()
			return errors.Join(c.Crash(), c.Restart())
		}),

		"ElectPreferred": func(c ctx, _ id) error { return r.p.ElectPreferred(c) },
		"ElectUnclean":   func(c ctx, _ id) error { return r.p.ElectUnclean(c) },
		"AddBroker":      func(c ctx, b id) error { return r.AddBroker(c, b+3, "") },
		"CreateTopic":    func(c ctx, _ id) error { return errOf(r.CreateTopic(c, "u", isrsim.Topic{})) },
		"Topic": func(c ctx, _ id) error {
			u := r.Topic("u")
			return errors.Join(u.Grow(c, 1), u.Configure(c, kafka.Settings{"retention.ms": "1"}), errOf(u.State()), u.Delete(c))
		},
		"ConfigureBroker":    func(c ctx, b id) error { return r.ConfigureBroker(c, b, kafka.Settings{"min.insync.replicas": "1"}) },
		"Reassign":           func(c ctx, b id) error { return errOf(r.Reassign(c, move(b))) },
		"VerifyReassignment": func(c ctx, b id) error { return errOf(r.VerifyReassignment(c, move(b))) },
		"CancelReassignment": func(c ctx, b id) error { return errOf(r.CancelReassignment(c, move(b))) },
		"AlterReassignments": func(c ctx, b id) error { return errOf(r.AlterReassignments(c, move(b).Moves)) },
		"ListReassignments":  func(c ctx, _ id) error { return errOf(r.ListReassignments(c)) },
		"GenerateReassignment": func(c ctx, _ id) error {
			return errOf(r.GenerateReassignment(c, isrsim.Generate{Topics: []string{"t"}, Brokers: []id{1, 2, 3}}))
		},
		"ZooKeeper": func(c ctx, _ id) error { return errOf(r.ZooKeeper().List(c, "/brokers/ids")) },

		"Inject":     fault(func(b id) error { return r.Inject(kafka.Injection{Request: "produce", Drop: true, After: b == 1}) }),
		"Injections": look(func() { r.Injections() }),

		"Fork": func(c ctx, _ id) error {
			fork, err := r.Fork(c)
			if err != nil {
				return err
			}
			return fork.Close()
		},
		"Wait": func(c ctx, _ id) error { return r.Wait(c, time.Second) },
		"WaitUntil": func(c ctx, _ id) error {
			return r.WaitUntil(c, time.Second, func() bool { return r.Totals().Failed > 3 })
		},
		"AwaitRecovery": func(c ctx, _ id) error { return r.AwaitRecovery(c, time.Second) },
	}
}

func TestTheHammerHasEveryMethod(t *testing.T) {
	calls := everyCall(newRig(t, isrsim.Config{}))
	for _, typ := range []reflect.Type{reflect.TypeFor[*isrsim.Cluster](), reflect.TypeFor[*isrsim.Partition]()} {
		for method := range typ.Methods() {
			assert.True(t, method.Name == "Close" || calls[method.Name] != nil, method.Name)
		}
	}
}

// documented reports whether an error is of a kind that docs/reference/library.md lists.
func documented(err error) bool {
	_, refused := errors.AsType[kafka.Error](err)
	return err == nil || refused || slices.ContainsFunc(
		[]error{isrsim.ErrInvalid, isrsim.ErrTimeout, isrsim.ErrReentrant, isrsim.ErrClosed, context.Canceled},
		func(kind error) bool { return errors.Is(err, kind) })
}

// Under synctest a deadlock, or a goroutine that outlives Close, fails the test. With -race so does a race.
func TestHammerFromGoroutinesAndAListenerAndCloseInMidCall(t *testing.T) {
	for seed := range uint64(*hammerings) {
		eachDriver(t, func(t *testing.T, r rig) {
			calls := everyCall(r)
			names := slices.Sorted(maps.Keys(calls))
			var made atomic.Int64
			strike := func(ctx context.Context, random *rand.Rand) {
				if made.Add(1) == 400 {
					assert.NoError(t, r.Close())
				}
				name := names[random.IntN(len(names))]
				err := calls[name](ctx, kafka.BrokerID(1+random.IntN(3)))
				assert.True(t, documented(err), "%s: %v", name, err)
			}
			listeners := rand.New(rand.NewPCG(seed, 0))
			r.Listen(func(event.Event) {
				if listeners.IntN(10) == 0 {
					strike(t.Context(), listeners)
				}
			})
			var group sync.WaitGroup
			for n := range uint64(8) {
				group.Go(func() {
					for random := rand.New(rand.NewPCG(seed, n+1)); made.Load() < 600; {
						ctx, cancel := context.WithCancel(t.Context())
						if random.IntN(10) == 0 {
							go cancel()
						}
						strike(ctx, random)
						cancel()
					}
				})
			}
			group.Wait()
			assert.ErrorIs(t, r.Heal(), isrsim.ErrClosed)
			assert.LessOrEqual(t, r.Report().Acked, r.Report().Sent)
		})
	}
}
