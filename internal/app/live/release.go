package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// readVersions also finds the brokers that the cluster lists but that do not answer, so that no later question waits for them.
func (r *reading) readVersions() (err error) {
	if r.versions, err = ask(r, r.admin.ApiVersions); err != nil {
		return r.unreachable(err)
	}
	why := "the cluster lists none"
	for _, b := range r.versions.Sorted() {
		if b.Err != nil {
			why = explain(b.Err)
			r.warn("The cluster lists broker %d as up, but it does not answer from here: %s.", b.NodeID, why)
			delete(r.versions, b.NodeID)
		}
	}
	if len(r.versions) == 0 {
		return fmt.Errorf("%s answers, but no broker does at the address in its advertised.listeners: %s", r.address.Bootstrap, why)
	}
	return nil
}

// offers reports whether every broker takes a request, in some version or a later one.
func (r *reading) offers(key kmsg.Key, version int16) bool {
	for _, b := range r.versions {
		if most, ok := b.KeyMaxVersion(key.Int16()); !ok || most < version {
			return false
		}
	}
	return true
}

// readRelease judges by the requests that the brokers take, since none says its release.
func (r *reading) readRelease() {
	if r.served {
		r.readServedRelease()
		return
	}
	all, fitting, kinds := snapshot.AllReleases(), map[*kafka.Profile]bool{}, map[string]bool{}
	for _, b := range r.versions.Sorted() {
		fit := releasesOf(all, kversion.FromApiVersionsResponse(b.Raw()))
		if len(fit) == 0 {
			fit = all
		}
		kinds[fit.String()] = true
		for _, p := range fit {
			fitting[p] = true
		}
	}
	switch r.Releases = all.Where(func(p *kafka.Profile) bool { return fitting[p] }); {
	case len(r.Releases) == len(all):
		r.warn("The requests that the brokers take fit no release that is known: --kafka says which is nearest.")
	case len(kinds) > 1:
		r.warn("The brokers run different releases: %s.", phrase.Few(slices.Sorted(maps.Keys(kinds))))
	default:
		r.took("the requests that the brokers take, which fit %v", r.Releases)
	}
	if r.Releases.Ask(snapshot.OnZooKeeper) != snapshot.Yes {
		r.Controller = nil // under KRaft a broker names any broker
	}
	r.readFeatures()
}

const servedClusterID = "aXNyc2ltLWNsdXN0ZXItMQ"

// readServedRelease asks a simulated cluster outright, since it speaks the newest protocol whatever it simulates.
func (r *reading) readServedRelease() {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: fmt.Sprint(r.versions.Sorted()[0].NodeID), ConfigNames: []string{"isrsim.release"},
	}}
	answer, err := ask(r, func(ctx context.Context) (*kmsg.DescribeConfigsResponse, error) {
		return request.RequestWith(ctx, r.client)
	})
	if err == nil && len(answer.Resources) == 1 && len(answer.Resources[0].Configs) == 1 {
		version, mode, _ := strings.Cut(*cmp.Or(answer.Resources[0].Configs[0].Value, new("")), " ")
		if p, err := kafka.NewProfile(version, kafka.MetadataMode(mode), nil); err == nil {
			if r.Releases = (snapshot.Releases{p}); !snapshot.OnZooKeeper(p) {
				r.Controller = nil
			}
			r.took("that it is a simulation of %v", r.Releases)
			return
		}
	}
	r.Releases, r.Controller = snapshot.AllReleases(), nil
	r.pass("the release that this cluster simulates, which takes the permission DescribeConfigs on the cluster: give it with --kafka")
}

// releasesOf returns the releases that have all of a broker's requests, with the same Fetch and Metadata. Of those it prefers any that agree in all.
func releasesOf(all snapshot.Releases, takes *kversion.Versions) snapshot.Releases {
	zooKeeper, kRaft := takes.HasKey(kmsg.LeaderAndISR.Int16()), takes.HasKey(kmsg.DescribeQuorum.Int16())
	fits := func(same func(key kmsg.Key) bool) func(*kafka.Profile) bool {
		return func(p *kafka.Profile) bool {
			table, fit := requests()[p.Version()], zooKeeper == kRaft || zooKeeper == snapshot.OnZooKeeper(p)
			partial := kRaft && !table.HasKey(kmsg.DescribeQuorum.Int16()) // before 4.0 the tables have only ZooKeeper's requests
			takes.EachMaxKeyVersion(func(key, most int16) {
				const firstVendorKey = 1000
				has, ok := table.LookupMaxKeyVersion(key)
				fit = fit && (key >= firstVendorKey || !ok && partial || ok && (most == has || most < has && !same(kmsg.Key(key))))
			})
			return fit
		}
	}
	fitting := all.Where(fits(func(key kmsg.Key) bool { return key == kmsg.Fetch || key == kmsg.Metadata }))
	if exact := fitting.Where(fits(func(kmsg.Key) bool { return true })); len(exact) > 0 {
		return exact
	}
	return fitting
}

// requests has those of each release, by its line, such as 0.10.2 or 3.6.
var requests = sync.OnceValue(func() map[kafka.Version]*kversion.Versions {
	tables := map[kafka.Version]*kversion.Versions{}
	for _, v := range kafka.Releases() {
		name := v.String()
		tables[v] = cmp.Or(kversion.FromString("v"+name[:strings.LastIndex(name, ".")]), &kversion.Versions{})
	}
	return tables
})

// readFeatures learns whether the ELR is on.
func (r *reading) readFeatures() {
	const elr = snapshot.ELRFeature
	b := r.versions.Sorted()[0]
	if !slices.ContainsFunc(b.Raw().SupportedFeatures, func(f kmsg.ApiVersionsResponseSupportedFeature) bool { return f.Name == elr }) {
		return
	}
	r.ServerSettings = kafka.Settings{elr: "0"}
	for _, f := range b.Raw().FinalizedFeatures {
		if f.Name == elr {
			r.ServerSettings[elr] = fmt.Sprint(f.MaxVersionLevel)
		}
	}
	r.SetReleases(r.Releases)
}
