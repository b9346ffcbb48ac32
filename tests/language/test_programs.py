import pickle
import time

import networkx as nx
import pytest

import neurosym as ns

RED = "count(filter_color[red](scene()))"


def test_clevr_has_its_26_operations(clevr):
    assert len(clevr.schema.operations) == 26


def test_a_program_prints_in_the_canonical_form_and_reads_back(clevr):
    program = clevr.parse(RED)
    assert str(program) == "s0 = scene(); s1 = filter_color[red](s0); s2 = count(s1)"
    assert clevr.parse(str(program)) == program


def test_case_spacing_and_comments_make_no_difference(clevr):
    assert clevr.parse(' Count (\r\n FILTER_COLOR["Red "]( scene() ) ) # why') == clevr.parse(RED)


def test_a_program_is_immutable_hashable_and_picklable(clevr):
    program = clevr.parse(RED)
    assert {program: 1}[pickle.loads(pickle.dumps(program))] == 1
    with pytest.raises(AttributeError):
        program.steps = ()


def test_step_order_is_part_of_a_programs_identity(clevr):
    first = clevr.parse("a = scene(); b = scene(); union(a, b)")
    assert first != clevr.parse("b = scene(); a = scene(); union(a, b)")


def test_the_graph_is_frozen_and_keeps_both_edges_of_a_shared_input(clevr):
    graph = clevr.parse("n = count(scene()); equal_integer(n, n)").graph
    assert list(graph.edges(keys=True)) == [(0, 1, 0), (1, 2, 0), (1, 2, 1)]
    assert graph.nodes[1] == {"operation": "count", "arguments": (), "type": "Integer"}
    assert nx.is_frozen(graph)


def test_the_builder_makes_what_the_parser_does(clevr):
    builder = clevr.builder()
    builder.call("count", builder.call("filter_color", builder.call("scene"), arguments=["red"]))
    assert builder.build() == clevr.parse(RED)


def test_a_type_error_points_at_the_call(clevr):
    with pytest.raises(ns.ProgramError) as raised:
        clevr.parse("exist(count(count(scene())))")
    assert str(raised.value).splitlines() == [
        "count takes ObjectSet, but its input is Integer",
        "    exist(count(count(scene())))",
        "          ^^^^^^^^^^^^^^^^^^^^^",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("filter_colour[red](scene())", "not a CLEVR operation; did you mean filter_color?"),
        ("filter_color[grey](scene())", "'grey' is not a value of Color; did you mean gray?"),
        ("filter_color(scene())", "takes 1 argument (Color), but is given 0"),
        ("union(scene())", "takes 2 inputs (ObjectSet, ObjectSet), but is given 1"),
        ("union(scene(), count(scene()))", "input 2 of 2 is Integer"),
        ("a = count(b); b = scene()", "b is read before any step defines it"),
        ("count(scene)", "write scene()"),
        ("count(scene()", "found the end of the program"),
        ("count(scene()))", "found ')'"),
        ("count($)", "found '$'"),
        ("a = scene(); count(a); a", "must end with the call that gives its answer"),
        ("s0 = scene(); s1 = count(s0.size)", "ObjectSet has no field size"),
        ("  ", "the program is empty"),
    ],
)
def test_a_bad_program_names_its_cause(clevr, text, message):
    with pytest.raises(ns.ProgramError) as raised:
        clevr.parse(text)
    assert message in str(raised.value)


def nested(depth):
    return "filter_color[red](" * (depth - 1) + "scene()" + ")" * (depth - 1)


def test_nesting_stops_at_200(clevr):
    assert len(clevr.parse(nested(200))) == 200
    for depth in (201, 5000):
        with pytest.raises(ns.ProgramError, match="limit of 200"):
            clevr.parse(nested(depth))


def test_programs_stop_at_10000_nodes(clevr):
    builder = clevr.builder()
    for _ in range(10_000):
        builder.call("scene")
    with pytest.raises(ns.ProgramError, match="limit of 10,000 nodes"):
        builder.call("scene")


def test_a_huge_text_is_refused_without_being_parsed(clevr):
    started = time.process_time()
    with pytest.raises(ns.ProgramError, match="limit of"):
        clevr.parse("scene();" * 3_000_000)
    assert time.process_time() - started < 5
