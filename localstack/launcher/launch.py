"""Serves MiniStack on a free loopback port, which it prints, for as long as standard input stays open.

GATEWAY_PORT names the proxy, so every URL that MiniStack hands out leads there. The modules beside this one
reach into MiniStack's private names, which is safe only because requirements.txt pins its version.
"""

import os
import shutil
import signal
import socket
import sys
import threading

import alarms
import api_gateway
import audited_settings
import blank_values
import buckets
import callers
import conditions
import credentials
import databases
import containers
import delivery
import dropped_properties
import failures
import function_compute
import function_policies
import function_urls
import generic_types
import hosted_zones
import identities
import instances
import invocations
import key_conditions
import load_balancers
import log_groups
import maps
import nat_gateways
import network_acls
import networks
import overheads
import queues
import scaling
import scaling_groups
import security_services
import service_resources
import stacks
import state_machines
import table_policies
import trails
import uploaders
import workers
import vector_indexes
import uvicorn
from ministack.app import app


def end_with_parent() -> None:
    """However the parent ends, even by SIGKILL, the pipe closes. Lambda workers are in our process group."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    shutil.rmtree(os.environ["SETPOINT_SCRATCH"], ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)


def listen() -> socket.socket:
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return listener


def serve(application, listener: socket.socket) -> None:
    config = uvicorn.Config(
        application,
        http="httptools",
        ws="none",
        backlog=1024,
        # The proxy decides when a connection ends: closing one from this side races with its next request.
        timeout_keep_alive=3600,
        log_config=None,
        log_level="warning",
        access_log=False,
        date_header=False,
        server_header=False,
        proxy_headers=False,
    )
    uvicorn.Server(config).run(sockets=[listener])


if __name__ == "__main__":
    threading.Thread(target=end_with_parent, daemon=True).start()
    alarms.keep_them_as_sent()
    api_gateway.complete_it()
    blank_values.keep_them()
    buckets.block_public_access()
    buckets.default_to_managed_key()
    buckets.route_subresources()
    callers.name_users_after_keys()
    callers.run_lambdas_as_their_roles()
    conditions.know_account_and_region()
    credentials.add_them()
    databases.keep_them_as_records()
    containers.keep_their_settings()
    containers.start_none()
    delivery.forward_between_buses()
    delivery.shorten_queue_polling()
    delivery.start_executions_at_once()
    dropped_properties.apply_them()
    failures.keep_error_names()
    failures.name_throttled_tasks()
    failures.fail_callbacks_with_their_lambda()
    failures.honour_timeout_paths()
    failures.refuse_used_execution_names()
    function_compute.keep_it()
    function_policies.keep_qualifiers_apart()
    function_urls.name_their_aliases()
    generic_types.identify_their_resources()
    hosted_zones.let_stacks_finish_them()
    hosted_zones.let_them_log_queries()
    hosted_zones.spell_names_as_route53_does()
    identities.let_them_move()
    instances.let_them_be_modified()
    invocations.end_them_without_a_wait()
    invocations.report_them_as_lambda_does()
    key_conditions.parse_them_once()
    load_balancers.add_their_calls()
    load_balancers.give_every_attribute()
    load_balancers.keep_them_as_sent()
    load_balancers.say_what_is_gone()
    log_groups.add_their_settings()
    maps.honour_concurrency_paths()
    maps.record_their_states()
    nat_gateways.give_them_addresses()
    nat_gateways.let_stacks_have_them()
    network_acls.keep_whole_entries()
    network_acls.put_subnets_on_them()
    networks.filter_groups_by_id()
    networks.keep_whole_routes()
    networks.keep_whole_rules()
    networks.let_tenancy_change()
    overheads.cut_them()
    queues.say_they_are_encrypted()
    scaling.add_the_service()
    scaling_groups.complete_them()
    security_services.add_them()
    service_resources.show_them_to_cloud_control()
    stacks.add_standalone_rules()
    stacks.announce_their_status()
    stacks.identify_profiles_by_name()
    stacks.identify_rules_with_their_bus()
    stacks.name_their_roots()
    state_machines.keep_their_settings()
    table_policies.let_stacks_set_them()
    trails.keep_their_aggregations()
    trails.let_stacks_have_them()
    uploaders.name_them()
    workers.give_node_its_flags()
    workers.unpack_their_code_once()
    vector_indexes.build_them_at_once()
    serve(delivery.accepting_cloudtrail_events(app), listen())
