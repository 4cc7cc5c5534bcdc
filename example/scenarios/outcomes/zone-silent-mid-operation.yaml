description: A zone's silence is the network's even while an operation is rebooting one of its two on-demand machines.
classes: [{name: g, offerings: [{zone: a, price: "0.40"}, {zone: b, price: "0.41"}, {zone: c, price: "0.42"}, {zone: a, spot: true, price: "0.10"}, {zone: b, spot: true, price: "0.11"}, {zone: c, spot: true, price: "0.12"}]}]
pool: {classes: [{name: g}], replicas: 12, placement: {spread: [{topologyKey: topology.kubernetes.io/zone}], spot: {percent: 50, fallback: true}}}
steps:
- settle: 1h
- mark: true
- edit: {operations: [{id: a, kind: HostSoftReboot, maxConcurrent: 1}]}
- {after: 90s, break: {fault: Dead, zone: a}, for: 25m}
- {after: 40m, expect: {released: 0, ran: {HostHardReboot: 0}}}
