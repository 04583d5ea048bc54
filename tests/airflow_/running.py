"""Two ways to run tasks with no server: through `dag.test()`, and by hand with a stub context."""

import os
import runpy
from types import SimpleNamespace
from unittest.mock import patch

import yaml
from airflow.sdk import DAG

from driftline.store.history import Store
from tests.support.shop import day

FACTORY = """
from airflow.sdk import DAG
from driftline.airflow.factory import monitor_dags

globals().update(monitor_dags({folder!r}, default_args={{"retries": 0}}))
"""


def load_dags(dags_folder, text, name="dags.py"):
    path = dags_folder / name
    path.write_text(text)
    return {dag.dag_id: dag for dag in runpy.run_path(str(path)).values() if isinstance(dag, DAG)}


def write_monitor(folder, name, frame=None, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    if frame is not None:
        frame.to_parquet(folder / f"{name}.parquet")
    settings = {"source": f"{name}.parquet", "time_column": "ts"} | settings
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(settings))


def run_dag(dag, night=None, **conf):
    """Nights are named by the day on which their window ends."""
    conf |= {"window_end": day(night).isoformat()} if night else {}
    with patch.dict(os.environ):  # Airflow 3.1 leaves this DAG's id there, and would then parse no other
        run = dag.test(logical_date=None, run_conf=conf)
    instances = sorted(run.get_task_instances(), key=lambda ti: ti.task_id)
    return SimpleNamespace(
        state=run.state,
        tasks={ti.task_id: ti.state for ti in instances},
        instances=instances,
        xcom=lambda task_id, key="return_value": instances[0].xcom_pull(task_ids=task_id, key=key),
    )


def history(name):
    return Store().history(name)


class StubRun:
    """Stands in for Airflow: it renders a task's templates, executes it, and keeps its XComs and its state."""

    def __init__(self, night=None, *, conf=None, run_type="manual", run_after=None, **context):
        self.xcoms, self.states = {}, {}
        self.dag_run = SimpleNamespace(run_id="run", run_type=run_type, conf=conf, run_after=run_after)
        self.context = {"dag_run": self.dag_run, **({"logical_date": day(night)} if night else {}), **context}

    def execute(self, task, tries_left=0):
        task_id = task.task_id
        ti = SimpleNamespace(
            try_number=1,
            max_tries=tries_left,
            map_index=-1,
            xcom_push=lambda key, value: self.xcoms.update({(task_id, key): value}),
            xcom_pull=lambda task_ids, key="return_value", **_: self.xcoms.get((task_ids, key)),
            get_ti_count=lambda task_ids, states, **_: sum(not states or self.states[t] in states for t in task_ids),
        )
        self.task = task.prepare_for_execution()
        context = {**self.context, "ti": ti, "task": self.task}
        self.task.render_template_fields(context)
        self.states[task_id] = "failed"
        self.xcoms[task_id, "return_value"] = result = self.task.execute(context)
        self.states[task_id] = "success"
        return result

    def execute_all(self, dag):
        """In the order of their creation. Returns the last one's result."""
        return [self.execute(task) for task in dag.tasks][-1]
