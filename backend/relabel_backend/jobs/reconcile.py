"""The only writer of order, overlap and settings: read what changed, work out the wanted state, write the difference.

Every step is stored before the next begins and can be repeated, so a run that is killed is finished by the next one.
"""

from sqlalchemy.exc import OperationalError

from relabel.errors import RelabelError
from relabel.window import Team
from relabel_backend.jobs import configure, read
from relabel_backend.jobs.leave import hand_back
from relabel_backend.jobs.place import close_window, place
from relabel_backend.jobs.rescore import judge_batch, note_basis, note_rulings, rescore, take_snapshot
from relabel_backend.jobs.route import route
from relabel_backend.jobs.run import Run
from relabel_backend.jobs.write import score_new_tasks, write_tasks
from relabel_backend.services import Services
from relabel_backend.store import locks
from relabel_backend.store.models import Mode, Project
from relabel_backend.store.projects import find_project
from relabel_backend.store.team import load_team
from relabel_backend.studio.records import MODEL_VERSION, StudioProject

CHECK_SECONDS = 15.0  # between looks at the project's settings and counts, when no event asks for one


def reconcile(services: Services, project_id: int, check: bool = False, only_read: bool = False) -> bool:
    """One bounded run. `check` looks at the project itself too. True if another run should follow at once."""
    with services.store.session(lock=locks.reconcile(project_id)) as session:
        run = Run(services, session, find_project(session, project_id), services.clock())
        try:
            _run(run, check, only_read)
        except OperationalError:
            raise  # The store itself failed, and can't be told so.
        except Exception as error:
            session.rollback()
            unforeseen = f"Relabel failed with {type(error).__name__}. The log of `relabel serve` has the details."
            run.project.fault = str(error) if isinstance(error, RelabelError) else unforeseen
            session.commit()
            raise
        run.project.fault, run.project.reconciled_at = None, services.clock()
        return run.unfinished


def reconcile_fully(services: Services, project_id: int, only_read: bool = False) -> None:
    """Run until nothing is left to do, for commands that must leave the project current."""
    check = True
    while reconcile(services, project_id, check, only_read):
        check = False


def _run(run: Run, check: bool, only_read: bool) -> None:
    project = run.project
    taking_over = project.mode == Mode.CONNECTED and project.original_settings is None
    due = run.now - project.checked_at > CHECK_SECONDS or project.basis.get("policy") != project.policy_json
    remote = configure.read_project(run) if check or due or taking_over or project.fault or _leaving(project) else None
    if remote and _leaving(project):
        hand_back(run, remote)
        return
    _need_a_question(run)
    if remote and taking_over:
        configure.take_over(run, remote)
    if remote and run.steers:
        configure.repair_settings(run, remote)

    read.read_changes(run)
    if remote and project.fault and configure.lacks_annotations(run, remote):
        run.sweep()
    read.continue_sweep(run)
    read.patrol(run)
    if remote or run.met_someone:
        read.read_accounts(run)
    if remote and project.mode != Mode.DISCONNECTED:
        configure.check_webhook(run)
    if not only_read:
        _decide_and_write(run, remote)


def _decide_and_write(run: Run, remote: StudioProject | None) -> None:
    project = run.project
    team = load_team(run.session, project, run.now)
    note_basis(run, team)
    note_rulings(run)
    is_judged = rescore(run, team)
    if not project.is_synced:
        return
    if not is_judged:
        _score(run, team, remote)  # Label Studio can store the scores while the rest is judged.
        return
    take_snapshot(run)
    spare = place(run, team) if run.steers else 0
    if run.steers:
        route(run, team, check=remote is not None)
    scored = _score(run, team, remote)
    if run.steers and project.is_synced:
        write_tasks(run, spare)
    if remote is None or project.sweep_after is not None:
        return
    if not scored and configure.counts_differ(run, remote):
        run.sweep()
    elif remote.task_number != project.tally.tasks:  # The new tasks may have come after the count, so count again.
        project.checked_at, run.unfinished = 0.0, True


def _score(run: Run, team: Team, remote: StudioProject | None) -> bool:
    """True if any task lacked its score. The project can be set to order by scores only once it has some."""
    if not run.orders:
        return False
    scored = score_new_tasks(run, meanwhile=lambda: judge_batch(run, team))
    version_is_unset = remote is not None and remote.model_version != MODEL_VERSION
    if (scored or version_is_unset) and run.project.is_synced:
        configure.repair_settings(run, run.studio.project(run.project.id))
    return scored


def _leaving(project: Project) -> bool:
    return project.mode == Mode.LEAVING


def _need_a_question(run: Run) -> None:
    """Answers to a config that can't be read would be paid for and lost, so the repeats that are open get closed."""
    try:
        _ = run.project.form
    except RelabelError:
        if run.steers:
            close_window(run, "the labeling config is not supported")
            run.unfinished = True
            while run.unfinished:
                run.unfinished = False
                write_tasks(run, spare=0)
        run.session.commit()
        raise
