#include "nn/ops/routing.h"

#include "nn/ops/link_blocks.h"
#include "nn/probe.h"

enum { X, OUT, STRENGTHS, NOTES, RETURNS };

static void normalise(const kith_call *call) {
    kith_routing()->normalise(&call->value[X], &call->value[OUT]);
}

static void normalise_backward(const kith_call *call) {
    kith_routing()->normalise_backward(&call->value[X], &call->gradient[OUT], &call->gradient[X]);
}

static kith_routes routes_of(const kith_call *call) {
    return (kith_routes){kith_links_read(call), call->value[STRENGTHS], call->value[X]};
}

static void route(const kith_call *call) {
    const kith_routes routes = routes_of(call);
    kith_routing()->route(&routes, &call->value[OUT]);
}

static void route_backward(const kith_call *call) {
    const kith_routes routes = routes_of(call);
    kith_routing()->route_backward(&routes, &call->gradient[OUT], &call->value[NOTES],
                                   &call->value[RETURNS], &call->gradient[STRENGTHS]);
}

static void collect_returns(const kith_call *call) {
    const kith_link_block links = kith_links_read_by(call);
    kith_sparse()->sum_links(&links, &call->value[RETURNS], &call->gradient[X]);
}

kith_tensor *kith_route(kith_tape *tape, kith_tensor *strengths, kith_tensor *x) {
    static const kith_op_type normalise_type = {
        .forward = {{normalise, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {
            {normalise_backward, .reads = VALUE(X) | GRADIENT(OUT), .writes = GRADIENT(X)}}};
    static const kith_op_type route_type = {
        .forward = {{route, .reads = VALUE(STRENGTHS), .gathers = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{route_backward, .reads = VALUE(STRENGTHS) | GRADIENT(OUT),
                      .gathers = VALUE(X),
                      .writes = VALUE(NOTES) | VALUE(RETURNS) | GRADIENT(STRENGTHS)},
                     {collect_returns, KITH_OVER_SOURCES, .gathers = VALUE(RETURNS),
                      .writes = GRADIENT(X)}}};
    const kith_links *links = strengths->links;
    kith_tensor *units = kith_tensor_like(tape, x), *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&normalise_type, {x, units}});
    strengths = kith_scaled_links(tape, strengths);
    kith_tensor *notes = kith_link_tensor(tape, links, KITH_ROUTING_NOTES);
    kith_tensor *returns = kith_link_tensor(tape, links, x->columns);
    kith_record(tape, &(kith_op){&route_type, {units, out, strengths, notes, returns}, links});
    return out;
}
