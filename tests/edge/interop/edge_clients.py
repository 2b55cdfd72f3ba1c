"""Drives real LanceDB against the edge handler: one JSON line in, what LanceDB saw out."""

import asyncio
import inspect
import json
import sys
from typing import Any

import lance
import lance_namespace as spec
import lancedb
import pyarrow
from lance.namespace import RestNamespace
from lance_namespace import DeclareTableRequest

Json = dict[str, Any]


async def settled(value: Any) -> Any:
    """Lets one script serve the synchronous and the asynchronous client."""
    return await value if inspect.isawaitable(value) else value


def rows(*ids: int) -> list[Json]:
    return [{"id": number, "vector": [float(number), 0.0]} for number in ids]


def through_handler(question: Json) -> Any:
    is_async = question.get("client") == "async"
    connect = lancedb.connect_namespace_async if is_async else lancedb.connect_namespace
    return connect("rest", {"uri": question["uri"], "header.Authorization": f"Bearer {question['token']}"})


async def work(question: Json) -> Json:
    db = through_handler(question)
    path = question["namespace"]
    await settled(db.create_namespace(path))
    for name in ("b", "c", "d"):
        await settled(db.create_table(name, rows(1), namespace_path=path))
    table = await settled(db.create_table("a", rows(1, 2), namespace_path=path))
    await settled(table.add(rows(3)))

    pages, token = [], None
    while token or not pages:
        page = await settled(db.list_tables(path, page_token=token, limit=3))
        pages.append(page.tables)
        token = page.page_token

    await settled(db.rename_table("a", "items", cur_namespace_path=path, new_namespace_path=path))
    await settled(db.drop_table("b", namespace_path=path))
    table = await settled(db.open_table("items", namespace_path=path))
    query = await settled(table.search([2.9, 0.0]))
    nearest = await settled(query.limit(2).to_list())
    return {"pages": pages, "nearest": [row["id"] for row in nearest]}


def use_names(question: Json) -> Json:
    """Gives each name to a namespace, and to a table in it and at the root."""
    db = through_handler(question)
    for name in question["names"]:
        db.create_namespace([name])
        db.create_table("items", rows(1), namespace_path=[name]).add(rows(2))
        # `create_table` refuses such table names, which other clients of the spec do not.
        for table_id in ([name, name], [f"top {name}"]):
            declared = db.namespace_client().declare_table(DeclareTableRequest(id=table_id))
            data = pyarrow.Table.from_pylist(rows(1))
            lance.write_dataset(data, declared.location, storage_options=declared.storage_options)
    return {}


def look(question: Json) -> Json:
    """The row count of every table, through a connection that knows nothing of the handler."""
    storage = question["storage"]
    db = lancedb.connect(question["root"], manifest_enabled=True, storage_options=storage)
    # LanceDB does not pass a connection's storage options on to tables in a namespace.
    return {
        "/".join([*path, name]): db.open_table(
            name, namespace_path=path, storage_options=storage
        ).count_rows()
        for path in [[], *([name] for name in db.list_namespaces().namespaces)]
        for name in db.table_names(namespace_path=path, limit=100)
    }


def send_rows(question: Json) -> Json:
    """Uses the operations that the server does itself, and then reads and writes what they made."""
    db, table_id = through_handler(question), ["served", "t"]
    client, data, sink = (
        db.namespace_client(),
        pyarrow.Table.from_pylist(rows(1, 2)),
        pyarrow.BufferOutputStream(),
    )
    with pyarrow.ipc.new_stream(sink, data.schema) as writer:
        writer.write_table(data)
    stream = sink.getvalue().to_pybytes()
    db.create_namespace(["served"])
    client.create_table(spec.CreateTableRequest(id=table_id), stream)
    client.insert_into_table(spec.InsertIntoTableRequest(id=table_id), stream)
    client.create_table_tag(spec.CreateTableTagRequest(id=table_id, tag="four", version=2))
    client.insert_into_table(spec.InsertIntoTableRequest(id=table_id, mode="overwrite"), stream)
    counts = [client.count_table_rows(spec.CountTableRowsRequest(id=table_id)).count]
    client.restore_table(spec.RestoreTableRequest(id=table_id, version=2))
    counts.append(client.get_table_stats(spec.GetTableStatsRequest(id=table_id)).num_rows)
    tags = list(client.list_table_tags(spec.ListTableTagsRequest(id=table_id)).tags)
    table = db.open_table("t", namespace_path=["served"])
    table.add(rows(3))
    counts.append(table.to_arrow().num_rows)
    db.drop_namespace(["served"], behavior="cascade")
    return {"counts": counts, "tags": tags}


def as_stream(data: list[Json], schema: pyarrow.Schema) -> bytes:
    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, schema) as writer:
        writer.write_table(pyarrow.Table.from_pylist(data, schema))
    return sink.getvalue().to_pybytes()


def change_rows(question: Json) -> Json:
    """Has the server change and query a table of LanceDB's, through pylance's REST namespace."""
    db, table_id = through_handler(question), ["acme", "chunks"]
    db.create_namespace(["acme"])
    table = db.create_table("chunks", rows(1, 2, 3, 4), namespace_path=["acme"])
    client = db.namespace_client()
    client.delete_from_table(spec.DeleteFromTableRequest(id=table_id, predicate="id = 1"))
    merge = spec.MergeInsertIntoTableRequest(
        id=table_id,
        on=["id"],
        when_matched_update_all=True,
        when_not_matched_insert_all=True,
        when_not_matched_by_source_delete=True,
        when_not_matched_by_source_delete_filt="id > 3",
    )
    merged = client.merge_insert_into_table(merge, as_stream(rows(2, 5), table.schema))
    query = spec.QueryTableRequest(id=table_id, k=2, vector={"single_vector": [4.5, 0.0]})
    nearest = pyarrow.ipc.open_file(client.query_table(query).data).read_all()
    count = client.count_table_rows(spec.CountTableRowsRequest(id=table_id, predicate="id > 2"))
    return {
        "merged": [merged.num_updated_rows, merged.num_inserted_rows, merged.num_deleted_rows],
        "nearest": nearest["id"].to_pylist(),
        "count": count.count,
        "stored": sorted(db.open_table("chunks", namespace_path=["acme"]).to_arrow()["id"].to_pylist()),
    }


class BytesNamespace(RestNamespace):
    """LanceDB's Python code expects a query's bytes, which pylance wraps in a model."""

    def query_table(self, request: Any) -> bytes:
        return super().query_table(request).data


def push_down(question: Json) -> Json:
    """Runs the same queries in LanceDB and, with the pushdown, on the server."""
    direct = through_handler(question)
    direct.create_table("pushed", [{**row, "text": f"row {row['id']}"} for row in rows(*range(1, 40))])
    pushdown = {"namespace_client_pushdown_operations": ["QueryTable"]}
    # The first pushes down only scans. The second, whose requests are made in Python, searches too.
    native = lancedb.connect_namespace("rest", {"uri": question["uri"]}, **pushdown)
    wrapped = lancedb.LanceNamespaceDBConnection(BytesNamespace(uri=question["uri"]), **pushdown)

    def answers(db: Any) -> list[Any]:
        table, near = db.open_table("pushed"), [7.25, 0.0]
        queries = [
            table.search().where("id > 30").select(["text"]),
            table.search().limit(3).offset(2),
            table.search(near),
            table.search(near).where("id > 20").select(["id"]).limit(2),
            table.search(near).where("id > 7", prefilter=False).limit(4),
            table.search(near).distance_type("dot").limit(2).offset(1),
            table.search(near).distance_range(0.1, 4.0),
        ]
        return [query.to_list() for query in queries]

    return {"own": answers(direct), "pushed": [answers(native), answers(wrapped)]}


def branch_out(question: Json) -> Json:
    """Makes branches of a table and of a branch with pylance, and counts the rows on each."""
    db = through_handler(question)
    db.create_table("branched", rows(1)).add(rows(2))
    table = {"namespace_client": db.namespace_client(), "table_id": ["branched"]}
    data = pyarrow.Table.from_pylist(rows(3), schema=lance.dataset(**table).schema)
    lance.dataset(**table).create_branch("dev", 2).insert(data)
    lance.dataset(**table).create_branch("team/größe", ("dev", 3)).insert(data)
    lance.dataset(**table).create_branch("old", 1)
    lance.dataset(**table).branches.delete("old")
    lance.dataset(**table).create_branch("old", 2).delete("id = 1")
    main = lance.dataset(**table)
    counts = {name: main.checkout_version((name, None)).to_table().num_rows for name in main.branches.list()}
    return {**counts, "main": main.count_rows()}


def basics(question: Json) -> Json:
    """What every version of LanceDB can do."""
    db, path = through_handler(question), ["basics"]
    within = {
        "namespace_path"
        if "namespace_path" in inspect.signature(db.open_table).parameters
        else "namespace": path
    }
    db.create_namespace(path, properties={"owner": "ann"})
    db.describe_namespace(path)
    db.create_table("a", rows(1, 2), **within).add(rows(3))
    seen = {"tables": db.list_tables(path, limit=5).tables, "rows": db.open_table("a", **within).count_rows()}
    db.drop_table("a", **within)
    db.drop_namespace(path)
    return {**seen, "namespaces": db.list_namespaces().namespaces}


TASKS = {
    "basics": basics,
    "branches": branch_out,
    "rows": send_rows,
    "change": change_rows,
    "pushdown": push_down,
    "work": lambda question: asyncio.run(work(question)),
    "names": use_names,
    "look": look,
}

for line in sys.stdin:
    asked = json.loads(line)
    try:
        answer = TASKS[asked["task"]](asked)
    except Exception as error:
        answer = {"failure": repr(error)}
    print(json.dumps(answer))
