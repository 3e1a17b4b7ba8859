-- A team's database at version 1, with one run that waits for acceptance, as pg_dump wrote it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA signoff;
CREATE TYPE signoff.pgqueuer_status AS ENUM (
    'queued',
    'picked',
    'successful',
    'exception',
    'canceled',
    'deleted',
    'failed'
);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE signoff.runs (
    id text NOT NULL,
    repository text NOT NULL,
    environment text NOT NULL,
    task text NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    reason text NOT NULL,
    verdict text,
    request text,
    needs text,
    finished boolean NOT NULL,
    cost_usd double precision,
    started_at double precision NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    shared_by text DEFAULT SESSION_USER NOT NULL,
    holder text,
    runner text NOT NULL,
    copy text NOT NULL,
    fence integer DEFAULT 1 NOT NULL,
    version integer DEFAULT 1 NOT NULL,
    job bigint,
    orders jsonb,
    takeovers integer DEFAULT 0 NOT NULL,
    record jsonb,
    CONSTRAINT runs_environment_check CHECK ((environment = ANY (ARRAY['dev'::text, 'staging'::text, 'prod'::text]))),
    CONSTRAINT runs_id_check CHECK ((id ~ '^[0-9a-f]{8}$'::text))
);
CREATE FUNCTION signoff._abandon(r signoff.runs, why text) RETURNS void
    LANGUAGE sql
    AS $$
    WITH void AS (
        DELETE FROM signoff.decisions WHERE (run, request) = (r.id, r.orders ->> 'request')
        AND at > (SELECT published_at FROM signoff.exports WHERE run = r.id) RETURNING request, needs)
    UPDATE signoff.runs SET status = 'error', reason = why, (request, needs) = (SELECT request, needs FROM void),
        job = NULL, orders = NULL, copy = '', fence = fence + 1, version = version + 1
    WHERE id = r.id
$$;
CREATE FUNCTION signoff._changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.updated_at := clock_timestamp();
    PERFORM pg_notify('signoff', NEW.id);
    RETURN NEW;
END $$;
CREATE FUNCTION signoff._enqueue(run text, repository text) RETURNS bigint
    LANGUAGE sql
    AS $$
    INSERT INTO signoff.pgqueuer (priority, status, entrypoint, payload)
    VALUES (0, 'queued', repository, convert_to(run, 'UTF8')) RETURNING id
$$;
CREATE FUNCTION signoff._forbidden(place text, actions text[]) RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('%s (%s) lacks the permission `%s` in %s. %s', session_user, signoff._role(), wanted, place, coalesce(
        'That takes the role ' || (SELECT string_agg(role, ' or ' ORDER BY role DESC) FROM signoff.permissions
                                   WHERE (environment, action) = (place, wanted)) || '.', 'No role has it.'))
    FROM unnest(actions) wanted
    WHERE NOT EXISTS (SELECT FROM signoff.permissions WHERE (environment, role, action) = (place, signoff._role(), wanted))
    LIMIT 1
$$;
CREATE FUNCTION signoff._hand_over(r signoff.runs, to_copy text, new_orders jsonb) RETURNS integer
    LANGUAGE sql
    AS $$
    UPDATE signoff.runs SET
        runner = session_user, copy = CASE WHEN new_orders IS NULL THEN to_copy ELSE '' END,
        fence = fence + ((runner, copy) <> (session_user::text, to_copy) OR new_orders IS NOT NULL)::int,
        status = CASE WHEN new_orders IS NULL THEN 'running' ELSE 'queued' END,
        job = CASE WHEN new_orders IS NOT NULL THEN signoff._enqueue(id, repository) END,
        orders = new_orders, takeovers = 0, request = NULL, needs = NULL, reason = ''
    WHERE id = r.id RETURNING fence
$$;
CREATE FUNCTION signoff._held(r signoff.runs) RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('%s has taken run %s. To take it from them: signoff team assign %s %s', r.holder, r.id, r.id, session_user)
    WHERE r.holder <> session_user
$$;
CREATE FUNCTION signoff._keep() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN RAISE insufficient_privilege USING MESSAGE = 'the audit trail is append-only'; END $$;
CREATE FUNCTION signoff._keep_job() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN CASE WHEN NOT EXISTS (SELECT FROM signoff.runs WHERE (id, job) = (encode(OLD.payload, 'escape'), OLD.id)) THEN OLD END;
END $$;
CREATE FUNCTION signoff._log(run text, event text, detail text) RETURNS void
    LANGUAGE sql
    AS $$
    INSERT INTO signoff.audit (run, event, detail) VALUES (run, event, left(detail, 2000))
$$;
CREATE FUNCTION signoff._moved_on(r signoff.runs, seen integer) RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('Run %s has gone on with %s, and is now %s.', r.id, r.runner, r.status) WHERE r.fence <> seen
$$;
CREATE FUNCTION signoff._not_admin() RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('That takes an admin, and %s is %s.', session_user, signoff._role())
    WHERE signoff._role() <> 'admin' AND NOT pg_has_role(session_user, current_user, 'MEMBER')
$$;
CREATE FUNCTION signoff._refuse(run text, why text) RETURNS jsonb
    LANGUAGE sql
    AS $$
    SELECT signoff._log(run, 'refused', why);
    SELECT jsonb_build_object('refused', why)
$$;
CREATE FUNCTION signoff._role() RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT coalesce(
        (SELECT role FROM signoff.members WHERE name = session_user),
        CASE WHEN pg_has_role(session_user, current_user, 'MEMBER') OR NOT EXISTS (SELECT FROM signoff.members)
             THEN 'admin' ELSE 'viewer' END)
$$;
CREATE FUNCTION signoff.assign(run_id text, to_whom text, takes_over boolean) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO STRICT r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    why := coalesce(signoff._forbidden(r.environment, '{resume}'), CASE
        WHEN r.finished THEN format('Run %s has ended as %s.', run_id, r.status)
        WHEN to_whom NOT IN (SELECT rolname FROM pg_roles) THEN format('The database has no role `%s`.', to_whom)
        WHEN NOT takes_over THEN signoff._held(r) END);
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    IF r.holder IS NOT DISTINCT FROM to_whom THEN RETURN '{"is_new": false}'; END IF;
    UPDATE signoff.runs SET holder = to_whom WHERE id = run_id;
    PERFORM signoff._log(run_id, CASE WHEN to_whom IS NULL THEN 'released' WHEN to_whom = session_user THEN 'taken' ELSE 'assigned' END,
        format('from %s to %s', coalesce(r.holder, 'nobody'), coalesce(to_whom, 'nobody')));
    RETURN '{"is_new": true}';
END $$;
CREATE FUNCTION signoff.claim(run_id text, job_id bigint, to_copy text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id AND job = job_id FOR UPDATE;
    IF NOT FOUND THEN RETURN '{"is_done": true}'; END IF;
    IF (r.runner, r.copy) = (session_user::text, to_copy) THEN RETURN jsonb_build_object('fence', r.fence, 'orders', r.orders); END IF;
    why := signoff._forbidden(r.environment, '{resume}');
    IF why IS NULL AND r.takeovers >= 10 THEN why := 'Ten workers have died or lost it.'; END IF;
    IF why IS NOT NULL THEN
        PERFORM signoff._abandon(r, why);
        RETURN signoff._refuse(run_id, why);
    END IF;
    PERFORM signoff._log(run_id, CASE r.status WHEN 'queued' THEN 'started' ELSE 'taken over' END, 'by a worker');
    UPDATE signoff.runs SET runner = session_user, copy = to_copy, fence = fence + 1, status = 'running',
        takeovers = takeovers + (status <> 'queued')::int
    WHERE id = run_id RETURNING * INTO r;
    RETURN jsonb_build_object('fence', r.fence, 'orders', r.orders);
END $$;
CREATE FUNCTION signoff.decide(run_id text, request_id text, given text, said text, actions text[], from_copy text, seen integer, new_orders jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; d signoff.decisions; why text; is_ours boolean;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    IF NOT FOUND AND seen > 0 AND given <> 'reject' THEN
        RETURN signoff._refuse(run_id, format(
            'Run %s ended elsewhere, and was removed from the team''s database. Reject this copy to close it.', run_id));
    END IF;
    IF NOT FOUND THEN RETURN '{"is_unknown": true}'; END IF;
    is_ours := (r.runner, r.copy) = (session_user::text, from_copy);
    SELECT * INTO d FROM signoff.decisions WHERE (run, request) = (run_id, request_id);
    IF FOUND AND is_ours AND d.answer = given AND new_orders IS NULL THEN  -- a reply was lost, or a worker has its orders
        RETURN jsonb_build_object('fence', r.fence, 'who', d.who, 'role', '');
    ELSIF FOUND THEN
        RETURN signoff._refuse(run_id, format('Request %s was already %s by %s.', request_id, d.words, d.who));
    END IF;
    actions := actions || CASE
        WHEN given = 'reject' THEN 'reject'
        WHEN given = 'retry' OR r.needs IS NULL OR r.needs IN ('plan', 'step', 'targets') THEN 'resume'
        WHEN r.needs IN ('command', 'grant') THEN r.needs
        WHEN r.needs = 'write' OR given = 'revise' THEN 'edit'
        WHEN given = 'edit' OR r.verdict = 'verified' THEN 'accept'
        ELSE 'accept_unverified' END;
    why := coalesce(signoff._moved_on(r, greatest(seen, 1)), signoff._held(r), signoff._forbidden(r.environment, actions));
    IF why IS NULL AND r.request IS DISTINCT FROM request_id AND NOT (is_ours AND r.request IS NULL) THEN
        why := format('Run %s is not waiting on request %s. It is %s.', run_id, request_id, r.status);
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    INSERT INTO signoff.decisions (run, request, needs, answer, words) VALUES (run_id, request_id, r.needs, given, said);
    PERFORM signoff._log(run_id, 'decided', format('%s %s (%s)', request_id, said, array_to_string(ARRAY(SELECT DISTINCT unnest(actions) ORDER BY 1), ', ')));
    RETURN jsonb_build_object('fence', signoff._hand_over(r, from_copy, new_orders), 'who', session_user, 'role', signoff._role());
END $$;
CREATE FUNCTION signoff.fn_pgqueuer_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    to_emit BOOLEAN := false;  -- Flag to decide whether to emit a notification
BEGIN
    -- Check operation type and set the emit flag accordingly
    IF TG_OP = 'UPDATE' AND OLD IS DISTINCT FROM NEW THEN
        to_emit := true;
    ELSIF TG_OP = 'DELETE' THEN
        to_emit := true;
    ELSIF TG_OP = 'INSERT' THEN
        to_emit := true;
    ELSIF TG_OP = 'TRUNCATE' THEN
        to_emit := true;
    END IF;
    -- Perform notification if the emit flag is set
    IF to_emit THEN
        PERFORM pg_notify(
            'ch_pgqueuer',
            json_build_object(
                'channel', 'ch_pgqueuer',
                'operation', lower(TG_OP),
                'sent_at', NOW(),
                'table', TG_TABLE_NAME,
                'type', 'table_changed_event'
            )::text
        );
    END IF;
    -- Return appropriate value based on the operation
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        RETURN NEW;
    ELSIF TG_OP = 'DELETE' THEN
        RETURN OLD;
    ELSE
        RETURN NULL; -- For TRUNCATE and other non-row-specific contexts
    END IF;
END;
$$;
CREATE FUNCTION signoff.give_up(run_id text, from_copy text, why text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE (id, runner, copy) = (run_id, session_user::text, from_copy) AND job IS NOT NULL FOR UPDATE;
    IF FOUND THEN
        PERFORM signoff._abandon(r, why);
        PERFORM signoff._log(run_id, 'waiting', 'error: ' || why);
    END IF;
    RETURN '{}';
END $$;
CREATE FUNCTION signoff.note_refusal(run_id text, why text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    SELECT signoff._log(run_id, 'refused', why);
    SELECT '{}'::jsonb
$$;
CREATE FUNCTION signoff.permit(place text, actions text[]) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    SELECT CASE WHEN why IS NULL THEN '{}' ELSE signoff._refuse(NULL, why) END FROM signoff._forbidden(place, actions) why
$$;
CREATE FUNCTION signoff.publish(facts jsonb, export bytea, from_copy text, seen integer, queues boolean) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    n signoff.runs := jsonb_populate_record(NULL::signoff.runs, facts);
    r signoff.runs;
    why text;
    is_accepted boolean := n.status IN ('verified_success', 'accepted_unverified', 'no_change_required');
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('signoff ' || n.id));
    SELECT * INTO r FROM signoff.runs WHERE id = n.id FOR UPDATE;
    IF r.id IS NULL AND seen > 0 THEN
        RETURN signoff._refuse(n.id, format('Run %s was removed from the team''s database.', n.id));
    ELSIF r.id IS NULL THEN
        why := signoff._forbidden(n.environment, '{resume}');
    ELSIF (r.runner, r.copy, r.fence) <> (session_user::text, from_copy, greatest(seen, 1)) THEN
        why := format('Run %s has gone on with %s, so this copy can no longer write to it.', r.id, r.runner);
    ELSIF r.request IS DISTINCT FROM n.request AND r.request IS NOT NULL THEN
        why := format('Request %s of run %s has no answer in the team''s database.', r.request, r.id);
    END IF;
    IF why IS NULL AND is_accepted AND r.status IS DISTINCT FROM n.status THEN
        why := signoff._forbidden(coalesce(r.environment, n.environment),
            ARRAY[CASE n.status WHEN 'accepted_unverified' THEN 'accept_unverified' ELSE 'accept' END]);
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(n.id, why); END IF;
    IF EXISTS (SELECT FROM signoff.decisions WHERE (run, request) = (n.id, n.request)) THEN  -- it crossed with the answer
        SELECT 'running', NULL, NULL INTO n.status, n.request, n.needs;
    END IF;
    IF r.id IS NULL THEN
        INSERT INTO signoff.runs (id, repository, environment, task, kind, status, reason, finished, started_at, runner, copy, version)
        VALUES (n.id, n.repository, n.environment, n.task, n.kind, n.status, '', false, n.started_at, session_user, from_copy, 0);
        PERFORM signoff._log(n.id, CASE WHEN queues THEN 'queued' ELSE 'shared' END, n.repository || ' in ' || n.environment);
    END IF;
    IF n.finished AND r.finished IS NOT TRUE THEN PERFORM signoff._log(n.id, 'ended', n.status);
    ELSIF n.status <> 'running' AND NOT queues AND (n.status, n.request) IS DISTINCT FROM (r.status, r.request) THEN
        PERFORM signoff._log(n.id, 'waiting', concat_ws(' ', n.status, n.request));
    END IF;
    UPDATE signoff.runs SET
        (kind, status, reason, verdict, request, needs, finished, cost_usd, record) =
        (n.kind, n.status, n.reason, n.verdict, n.request, n.needs, n.finished, n.cost_usd, n.record),
        version = version + 1, job = CASE WHEN n.status = 'running' THEN job END
    WHERE id = n.id RETURNING * INTO n;
    INSERT INTO signoff.exports VALUES (n.id, export) ON CONFLICT (run) DO UPDATE SET content = excluded.content, published_at = now();
    IF queues THEN PERFORM signoff._hand_over(n, '', '{}'); END IF;
    RETURN jsonb_build_object('fence', n.fence, 'version', n.version, 'has_ended', n.finished AND r.finished IS NOT TRUE);
END $$;
CREATE FUNCTION signoff.remove_old(days double precision) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE removed int;
BEGIN
    IF signoff._not_admin() IS NOT NULL THEN RETURN signoff._refuse(NULL, signoff._not_admin()); END IF;
    DELETE FROM signoff.runs WHERE finished AND updated_at < now() - days * interval '1 day';
    GET DIAGNOSTICS removed = ROW_COUNT;
    DELETE FROM signoff.pgqueuer_log WHERE created < now() - days * interval '1 day';
    PERFORM signoff._log(NULL, 'removed', format('%s finished runs older than %s days', removed, days));
    RETURN jsonb_build_object('removed', removed);
END $$;
CREATE FUNCTION signoff.reopen(run_id text, pending text, pending_kind text, as_status text, seen_version integer) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO STRICT r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    why := coalesce(signoff._held(r), signoff._forbidden(r.environment, '{resume}'));
    IF r.status NOT IN ('running', 'queued') OR r.version <> seen_version THEN
        why := format('Run %s is %s, and was heard from at %s, so it was left as it is.', run_id, r.status, r.updated_at::timestamptz(0));
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    DELETE FROM signoff.decisions WHERE run = run_id AND (request = pending OR at > (
        SELECT published_at FROM signoff.exports WHERE run = run_id));
    UPDATE signoff.runs SET status = as_status, request = pending, needs = pending_kind, runner = session_user, copy = '',
        fence = fence + 1, version = version + 1, job = NULL, orders = NULL, reason = format('Reopened by %s.', session_user)
    WHERE id = run_id;
    PERFORM signoff._log(run_id, 'reopened', format('it was %s, with %s', r.status, r.runner));
    RETURN '{}';
END $$;
CREATE FUNCTION signoff.resume(run_id text, from_copy text, seen integer, new_orders jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    IF NOT FOUND THEN RETURN '{"is_unknown": true}'; END IF;
    IF (r.runner, r.copy) = (session_user::text, from_copy) AND r.status = 'running' AND new_orders IS NULL THEN
        RETURN jsonb_build_object('fence', r.fence);
    END IF;
    why := coalesce(signoff._moved_on(r, greatest(seen, 1)), signoff._held(r), signoff._forbidden(r.environment, '{resume}'));
    IF why IS NULL AND (r.finished OR r.request IS NOT NULL OR r.status = 'queued' OR (r.status = 'running' AND r.copy <> from_copy)) THEN
        why := format('Run %s is %s, with %s. If that machine is gone: signoff team reopen %s', run_id, r.status, r.runner, run_id);
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    PERFORM signoff._log(run_id, 'resumed', CASE WHEN new_orders IS NULL THEN 'here' ELSE 'on a worker' END);
    RETURN jsonb_build_object('fence', signoff._hand_over(r, from_copy, new_orders));
END $$;
CREATE FUNCTION signoff.set_environment(run_id text, place text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; why text; places text[] := '{dev,staging,prod}';
BEGIN
    SELECT * INTO STRICT r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    IF r.environment = place THEN RETURN '{}'; END IF;
    why := CASE WHEN array_position(places, place) < array_position(places, r.environment) THEN signoff._not_admin()
                ELSE signoff._forbidden(r.environment, '{resume}') END;
    IF why IS NOT NULL THEN
        RETURN signoff._refuse(run_id, format('Run %s was not moved from %s to %s. %s', run_id, r.environment, place, why));
    END IF;
    UPDATE signoff.runs SET environment = place, version = version + 1 WHERE id = run_id;
    PERFORM signoff._log(run_id, 'environment', format('from %s to %s', r.environment, place));
    RETURN '{}';
END $$;
CREATE FUNCTION signoff.set_role(member text, new_role text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE why text := coalesce(signoff._not_admin(), CASE WHEN member NOT IN (SELECT rolname FROM pg_roles)
    THEN format('The database has no role `%s`. Make it first: CREATE ROLE %I LOGIN;', member, member) END);
BEGIN
    IF why IS NOT NULL THEN RETURN signoff._refuse(NULL, why); END IF;
    INSERT INTO signoff.members VALUES (member, new_role) ON CONFLICT (name) DO UPDATE SET role = new_role;
    PERFORM signoff._log(NULL, 'role', format('%s is %s', member, new_role));
    RETURN '{}';
END $$;
CREATE FUNCTION signoff.whoami() RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    SELECT jsonb_build_object('name', session_user, 'role', signoff._role())
$$;
CREATE TABLE signoff.audit (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    who text DEFAULT SESSION_USER NOT NULL,
    run text,
    event text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE signoff.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME signoff.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE signoff.decisions (
    run text NOT NULL,
    request text NOT NULL,
    needs text,
    answer text NOT NULL,
    words text NOT NULL,
    who text DEFAULT SESSION_USER NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE signoff.exports (
    run text NOT NULL,
    content bytea NOT NULL,
    published_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY signoff.exports ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE signoff.members (
    name text NOT NULL,
    role text NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'engineer'::text, 'oncall'::text, 'admin'::text])))
);
CREATE TABLE signoff.permissions (
    environment text NOT NULL,
    role text NOT NULL,
    action text NOT NULL
);
CREATE TABLE signoff.pgqueuer (
    id bigint NOT NULL,
    priority integer NOT NULL,
    queue_manager_id uuid,
    created timestamp with time zone DEFAULT now() NOT NULL,
    updated timestamp with time zone DEFAULT now() NOT NULL,
    heartbeat timestamp with time zone DEFAULT now() NOT NULL,
    execute_after timestamp with time zone DEFAULT now() NOT NULL,
    status signoff.pgqueuer_status NOT NULL,
    entrypoint text NOT NULL,
    dedupe_key text,
    payload bytea,
    headers jsonb,
    attempts integer DEFAULT 0 NOT NULL,
    slot bigint
);
CREATE SEQUENCE signoff.pgqueuer_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE signoff.pgqueuer_id_seq OWNED BY signoff.pgqueuer.id;
CREATE TABLE signoff.pgqueuer_log (
    id bigint NOT NULL,
    created timestamp with time zone DEFAULT now() NOT NULL,
    job_id bigint NOT NULL,
    status signoff.pgqueuer_status NOT NULL,
    priority integer NOT NULL,
    entrypoint text NOT NULL,
    traceback jsonb,
    aggregated boolean DEFAULT false
);
ALTER TABLE signoff.pgqueuer_log ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME signoff.pgqueuer_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE signoff.pgqueuer_schedules (
    id bigint NOT NULL,
    expression text NOT NULL,
    entrypoint text NOT NULL,
    heartbeat timestamp with time zone DEFAULT now() NOT NULL,
    created timestamp with time zone DEFAULT now() NOT NULL,
    updated timestamp with time zone DEFAULT now() NOT NULL,
    next_run timestamp with time zone DEFAULT now() NOT NULL,
    last_run timestamp with time zone,
    status signoff.pgqueuer_status DEFAULT 'queued'::signoff.pgqueuer_status
);
CREATE SEQUENCE signoff.pgqueuer_schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE signoff.pgqueuer_schedules_id_seq OWNED BY signoff.pgqueuer_schedules.id;
CREATE TABLE signoff.pgqueuer_statistics (
    id bigint NOT NULL,
    created timestamp with time zone DEFAULT date_trunc('sec'::text, now()) NOT NULL,
    count bigint NOT NULL,
    priority integer NOT NULL,
    status signoff.pgqueuer_status NOT NULL,
    entrypoint text NOT NULL
);
CREATE SEQUENCE signoff.pgqueuer_statistics_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE signoff.pgqueuer_statistics_id_seq OWNED BY signoff.pgqueuer_statistics.id;
CREATE TABLE signoff.team (
    id text,
    version integer
);
ALTER TABLE ONLY signoff.pgqueuer ALTER COLUMN id SET DEFAULT nextval('signoff.pgqueuer_id_seq'::regclass);
ALTER TABLE ONLY signoff.pgqueuer_schedules ALTER COLUMN id SET DEFAULT nextval('signoff.pgqueuer_schedules_id_seq'::regclass);
ALTER TABLE ONLY signoff.pgqueuer_statistics ALTER COLUMN id SET DEFAULT nextval('signoff.pgqueuer_statistics_id_seq'::regclass);
INSERT INTO signoff.audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 14:35:40.393085+00', 'owner', '535c2c21', 'shared', 'example.invalid/calc in dev');
INSERT INTO signoff.audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-29 14:35:46.367189+00', 'owner', '535c2c21', 'waiting', 'awaiting_approval r1');
INSERT INTO signoff.audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-29 14:35:47.239299+00', 'owner', '535c2c21', 'taken', 'from nobody to owner');
INSERT INTO signoff.exports VALUES ('535c2c21', '\x504b030414000000080077749d5daaae28e801010000c80100000d0000006d616e69666573742e6a736f6e8d90df4a83310cc55f457a2d9234fd93fa2a638c364dd8646ef2ed1b2263ef6e2bde0822f62a9ce4fc72d29bb3f3f25a57f7fc808f0feee57c5d4ef5b8fb212ed7d3a85ca4285e3cba21b57ad1a995aec5e74049041ab01405b194b5176f5cc7eba2463d4f8f1d8e7a19a69b937a94a7b78f516f1c02a410661fbdea4061630525a594a44010a24918ad941b36f1e0b66378d5cbbafb9d031c59a24fc8a9a59ab32fbda35100eba92aa78aa842886e7b9fa045bf53fdfb96313c9dbd70afd45bf4b543248ed947cc6cd5308f0556bd4530d13f4e0ea950ed24c60d0a502b1c4ab6c6a5f1c0066b86ad908511756e7c3facfbbd1efba4cc4f389dd7afec9bedfd13504b030414000000080077749d5db95d0289910e0000852a00000c0000006a6f75726e616c2e6a736f6edd5a798fdbc615ff2a03f58fc48856cb4394c44d13c07593362d921a8e8ba0b00265440ea5c9521c86c7caaab1dfbdbff76628525ad96be728d22e60587c9c79f3ee6bf8ea953f8f1751348dc3781287d3d89b2ec662f4a22dbe6d64d5a87434166f46952a4dad1b531d46376274ddeccaeb5aeeca5c5d37aa6e5669bb2bbdebdd4154cbd6f3545c1aec1aad2b59245bdab093ba204866f254550499d06323eb5b7af85ade2a21d394fef146592b82c7a98a83f9349c2589b7f61649acbc249bcd551a07d942e22f4d5416a673da9398a2a964d260df9b51b255c96d4d3fefeff1ae3c345b539c53ae8a3b5d9962a78ac6bb5eebe2da2dc3869d4955cefb4799ae6a8b9481848458beb24f8ed8555bf11b7a2ee44e75bf65a957b7eab0c2511da8ac4c63126311198353ec3a7a966d633a5ed4eb66d5985b5510197eb0f03ccfeede95cd70ed4ebe5e99b629dbc1f2a2cd7312afda95aa924d5ba90150ef14d6af6a8553525a1d32e64a359556fc8ca7baa994dce1a1a95ac56f53c8760574b52964be4a6523fbb765a513353818b45772b536e9a187c90de4dc3f023d30e962b3525966aac11bb078a79d9510833fb5ba625dbefafede52668a4dbf3c9379be96c96d0fa9934a29423d3ced4eabbd7b262cb9dee9c62a980408f396ba5ac98644d67442a037ace6558243083af31c98347784fa5107aeda82e4bbdae9a26dac30bd49f73231f094b64e0764c0c336aab1cce1f1b630fb6295499d43654768aeb28654dc3d6fe056fd1ed060f62a05f6dd4e5a855a784982ecb154ea4795f4dbb64a1221a368bac8b2308ad47c1d6641e647995a67733c24fe3c9a4d937502af9b05099b6e5b210ab071ef4d754ba0810f113855776ccef56dbd2a73492e07fdd4aa83ed2b6dc5d241eb4695a55555076a0bf65e950e60b9d96c1860052221c88d31696722082b1042dd3d92396c2ad316fd020dc9ac36b23c3d1b66db0c00783f700b673a1b7da70a1b545c8459653a3f7af820d29c98d5fd3b5473428d73a1536268b7aed91e8bf444128c136ff27c88b67b7bab8bb427bd940d875ff758a8fdea18921d6ca7ea1a9e39084ee0164b14735cb76b329aa1c21176b6867df325a220417e34eb63f8bbbf077fc78432f5265114ce82688665cf4850c394d2c5c9aacdb2116bf5609dbe6e64a3131b0799c36e9560610b9b3ae0e31f9a2206f64b413bd7851a59e32210feabafbdebc00b667e10c457fe348ca6ded51cee309dcd83092d7bc0de2c9c7bd3f9bbd8435271823a32b8565b79a74d25f333266d0212573bd1effa8d18f51f303a5bcc02957a8b0b8cfa132f8ea220083a46bfd485aeb7c7daa06e739b227f994e6951cb5e5ccaba66ec4825ba81a5a784960269da22a1694ee6dec49f71ae6a81d1162649ae64f1813a25a3ae1a9dc92e3a9e197130f1e7733f7e5fd67fa9be7b21501e782804ff5408fe24f0e7a742f085dd3916bee805f901ca7f5c2241e079b319d5897f72f6f535f239929615cb20ad71b14499329994879b1b7ea22a8fe26061508640146bf35a1d43b5aa2a53f5a172900bdf82ea46108f5523ae7cf1d9672262d4255200e21acb71be4e7d7f1acf334f25de5445a3736ec269b058508cfa9a92fd4bd4a8960b9431b4ff5fa615b242812a6a93357bfaa98a0d7856d558505c44fe1250a32994a08a56e8026b37ba117dd53c114f852d9e84aec59e0233768d05b81789c4faa2deab4a1c7094a9448da80f14900f4e6df0f220a8ac980822854ea4e3a440d97527b124319007ad269c3854c2a76ad16c95ae04e5aa5a50599213e4206492a8b2a1932ac10962b22c96c51fc45fcd5e3486b12f8b2bf14fe41d14be44df5aa140534c5bb295c50674bc40f540e80419258443b9969f9140d6b9da315fc884824a24e0718cb2ab6f719014b9462aaa0e446d9e1f04bb0808d5052a02e03699d8b4c84d606822b83de0620b67401ea9216645aa4a921344411c0bb00f096aab07483e3f4c88913fe300b1d7cdd6d22b5b4a9458454f7573c8159d75ce8a6e26e2cf46e0487b22bd67d55215c3bc74d2469ba06e04d53f9a4c8069c8248282a395a4562b650580e874a708d98e49438f6531c392dd72d41889aa0aab1e2beda1fc330e3e13f15506119244d8d5215e2a29046a44b1df1e861b1a88586ed07df1817f57aa141b43741f2dc2996c0da916d0ecb7f260ed173688e22351c0e8d8601f58d321b013e860bf5585a51abb4921668d28d7d67cd43f0a68550aaa932da19619088f4d72229ecb665b43038834c249b877978f6a5119d338d37c89771b18fab2f88e8e644364de591a63f60483aa78277e6c533a6360dce22bb8615bd40f0fb0959b354c3455e08e17ed7a63419fa8ba65bd4caba3170035c7578b9ccf133a3b9a068b86fc49a524a17545ed199f4756a20806ba617dc00c101e6f598b19ab6422be04588a758b30d14959b2ad40f21a47b1eac9fce974042d67c140e1a832d68e6aa07261d4d144a75b1a1c5bb489d44b5a2c4923ce27d8369cbb25f08cc61a53cd06c166d838dd40b6195c0ba648ea41f467f7b75d9e055642a50483ca0fd61dc8510d5972a610125cef456cd6706c52fe37ea0eeeb457f0ff622cea5b5d5274448c561418591600c39cc84ea555d5980368a9122df3ab04d9c92d84c6ef648e9872d3d39c1b03d55af1ab5a3143ec35d0dfad95959338056dea3bc7104355a126067bcc430d7f81cf4dd848fb088f7adc881aa10ec1093c1c9ccd200468ca1284b93016b50d63a42df0623a05773e47439163e4c09654c12036645eac6dc44dd88cf393a7dcf2c97c591031b07a241a92b863b023afd3b9e06ecc85549669e79d2c431b8f3aaf051faf75ddb05d5b69daacab59bd9607a8419305e406619e13cf583cfb6a2c767a63eb955a384aac537d44e12ed31b57cdb8405fb7b06dd9053f17649c2922e74252bab1f643ad99f36bc9722f7ab7b509a0b350c7b9eb8121e69d6a6c0276c6cd49b3df4d79658df855d8808ea4d02827e4ef381f18eadbea0692469140594b43197f84831054a59f930dfcd4227fa722abcccec955b047bb60c5f183e2ae6ce4b110205a982d5b09500e86690dcf80c8ee6cb6a9f99407716dd3d23ad23937ac7adde205acde36c92cbcb6806eea5eac9d03c066a85a209b66c6f7baeed97691d706dd65f117a2126aca4dcd79f035f5fbacc7311b1692c7b9e1edb7481a1a81db8e63faa879d3e7e6ce425255eb0da1ea3cc139d098eb07765245923e1a038aa441d8edf215223fe21e4519e0a5410a2036d1712ed4ac4a499e5a71e493d04cb96522f6c66925977a07efcc0f3d31b5dc1f7313740057a39cf7f268d937827b9b8f7f18b6383f3c19bb3a1f2fce4bff1f9e70da7c769294b8bd6747b629d9d6ca3641211614aaa1f4c261a34b3a544cae15d751547aa51c30118672235395f2194f3bd417c30379b68b23a8060cac5565ca2eb0cec0434bf24b9b440e56a5a9e1168eeb03dbdbc192ece825ef8750ba5efd8410ec7a173bea78588cc7dcd15c2ec65fc25e6fc47060bc2c58684e8ee323730f453ca618d6d8c0e92f8bde5dd9473f5b8e98499ea592c5d85dcbd1e7cbe2fd3a0f08f7ea4a5c5ebb4478cc44f7f4f1939b65f1b9b07f0e0981d160874f1cae2f4e5f1fcfe8e0e213e1b440affaed67d44637e26917a9bfa0de0a8c5ff781eaa21806fb997d0e6104107a571a4b2b99ff05a6dec1d0c9fa7fabca5cda301d0b8f374c1fa773482221a6fd08a5eb0e6da59ab622c7b912eb736ce4ab5d7349552d82d9968b73c3d5134aa66145cd764ecb5d48703500859a53b3e71b8da1d57744f2286720d7d17bba43ec4f037f1174fef0b4be753df671426f5bfae09a33ded53a51c17ab1909306fe728a2c9c78b305dafd0ed70b6cd0fdfd4e7eb0e3f0e344105063079d1088a65ed00ea49c27f22cc34dc05fbd1969eee009b0f286d72054f4d989298f15362df54adc97bf59d28472bbc4ef812ec77880d35ba8551dc30ab5ef609f10ec9ef0995242802377cf7342843f24c226ad4b14b8b98945fda57e4d31f2216e1ea8738b7e1c320f5e771746a3077743a6d2a8d5083e5dcc02df5baffd74eac7329b8d68577b94b42e4e2e707c7bdb737eafe33334a1fe3eeda1530b3dbd5de8d6d9917bbfd8a37313baffd9da5b976e74cc4dab1de2be9d9f7e3aee4da23898065e3c9d83d630f667e7c6e62fc2851d1852e27e5e191a495a6b23059d5a4b37e54ce3452ac3741d0532f5a27011cd83c89f2f3299f9739584990cb2c8cb1236262b1ddaf5056c4ca5c2d9d0e49c522f86e068500b4a03e821bce8a0f692044d8c64dabe4125e6ea989175d554dfe95aafd9253aa901ac116f2bbdbbecc0e1240c16f13c26a77b066e9fb211bd5d0cceb72e30646efbcb829f23adcb0c9f88e901e9333f9af98f52ee0f29ef6b205b1714a8d6b82bb72d20d52b6f65e741b970429de781b4c09fd10f2f8aa36031bd44f09c6a073ba47d46955b172efbf9a8f5f211ab1b854eda262e00bffafe1ce1d4f7f163f13f30df17ddccf56cd41b9e8d7ac3ab399e0398ca85393f311c848bf93bef6b7e2d863fc478070c53e37ecee4f401938992b3484e930b4c4613ac8ba6fffd79fe7b5d6af89328989dcef383b74cf11fe1fab1297e3409c3d9b4d7f5efee626316c4972f363ed0c6df43100b2f5a2ca2dfee96f257b4f5e88cd9e80aa8a72a9a47176d7d1efa3ef2dfefede22e7c9f8bbb47587d5caf0b94207376f5e73466f81be521cb3aa724f7d5c29b9fa5a63b55a5f6c69e7eeacc56d27cb78f3efc98c278c2fbd845d8f1238257ff2f9af83513c6ef2882da5bcb959d45752a761f5d40f5af995c9afa76ef769aefb0ba4799dee9441dabec4ca9d47dbb643f174bedc71e3ed7263b34a5dd93fd3063459fcb5ca88e8209e27818c6de228ce378319d458c203d5dbfd5405facf8b6c9898dfaafb3a2f0dc87e2288ebdb073a1173cb9ebae797f86dbd48929950be63c69fec417575c413a9b68abaeed78e82c620f8fb503557047bdfa863ef5fa7470f709c0d146e83332fb29cba82e6409c534c2d1faa91dd0b1b17fda4de5866672eec7c786c8361745b3728abb50f45ba1050baa1b9ff350ad6fdb2bc51dbf6dfaac0b33f79d11d9eb595b9cd2507b185f6ede325b7a8b58d8b53a4b7d33b263ff0f2d3565d658977d6f25df5fb6ab317f43d47f04d5b510f4cdd0f7ff01504b030414000000080077749d5da7279fcb20000000200000002e000000626c6f62732f313265653734333162386530653365333636633930346333336566336465653736376231626332304b494d53484c49d148d45148d2b4e2520082a2d492d2a23c8544055d85242e00504b030414000000080077749d5dab7095014b0000006e0000002e000000626c6f62732f303835386335323631383662366137373239646431663334306664366165383661313165633331314b2bcacf55484ecc4956c8cc2dc82f2a51484c49e1e2e24a494d5328492d2e8907723534adb8148020b1b83815a240c34847c15853c1d656c114596d556a513e16c5263a0a0660c5265c00504b030414000000080077749d5d7b78f4ee20000000200000002e000000626c6f62732f343639336164336366386230393033623938343937666238396238623532346662663162393366344b494d53484c49d148d45148d2b4e2520082a2d492d2a23c8544056d85242e00504b030414000000080077749d5d923f869b1500000013000000230000006c6f67732f352f32303236313232392d3134333534352d38646134653537352e6c6f6773ccc95148ce484dce2e5628482c2e4e4d51e40200504b030414000000080077749d5d620445ceab000000a7010000230000006c6f67732f342f32303236313232392d3134333534332d63656136356134632e6c6f67ad504b0ac23014dce7146fe3cebca675210ab9837b11096dac81a40979af608ee439bc98a927c8c2d90df36118ad9b006c89812c918b0b109bcc046d51ad45f2861f3107f06e595f20255c0a3f6bd101fb1e8f7b4865eb97271c5055e6d7792eb22aa8448e912797cfd071481d9990bced36f77d5a43525d28903fef14c518bdb723db0906706c0309f1b38dc68f980a20c25f71ed95dadd84687da1ce4a86a8ee730b281cfaf603b5f802504b030414000000080077749d5da5d4071b2f01000090030000230000006c6f67732f332f32303236313232392d3134333534332d37303236323835372e6c6f67ad53c14ac43010bde72bde4570719bb6bb2c62a1c2825d103c88e24964096dba0d244d4952b49fe477f863a65d59a9a72c38b7cccc9be4bd37c9f3a080e3d6c1726b856e611d33ce220c9ae7a493ccd5da2848d1f61f88223c0eaef183d6344de9f512dd30ce8f6ee88a26fe24fbc361887c8526c468ed2a6132c44e75b165aa933c1ebbf755afba245603ccd767a749a9a5e4a5e31556108e2b4bc8d4563259d26ec00eff1baf69925cbc1112aac251c7ddf6fee1e5a9780e16efa8e0fe9c98ccdab3aac2593042465a15af4ff8cb45466e7fe8326bb97118b3ab25d60b4f001b52ccab513a4fe30a786fb8e153e5173cb726db64d84e03fc7215c66813262a6ca3fda5c7d5ec95626680686b1da82d19bd28ee307b4a76d22efa4b2ad42ca4a899907e11458b84aed3f09f92936f504b030414000000080077749d5dd5fc39ba3501000090030000230000006c6f67732f312f32303236313232392d3134333534302d36383632656430382e6c6f67ad53c14ac43010bde72bde4570719bb6bb8a58a8b06017040fa27812594293ee16924d4852b49fe477f863a65d59a9a72c38a76466de64de9b49594619bc701e4e38d7ea3d9c67d63bc441cb9218c97ca3ad826cf7dd0792048fbddf85424b9ae7f47a0ed30ff5931bbaa059b8c96ebbed9310a119b15a7bdeda02a95726754c1929d2217bc33b65b254f5b05f9f46935a4b296a2f381668bd508e9031ad66b2a6a6c79ae25fed35cfb2b33742625538e8b85edd3fbc3c55cfd1e21d14dc9c62e3b0368c739c042364a0c54573c49fcf0a72fb43973927acc7e05dccb19c0502b822d5349ae453372e80f79db0628cfc82a7a329ae0aacc60261b92a6bb58d13156ea7c3a387d5ec9462b647bb6f74a4b66498457587492bc551bbe42fa9988e7234ac9582cfc3c90c781e3a4246f3cbb8ef42be01504b030414000000080077749d5d923f869b1500000013000000230000006c6f67732f302f32303236313232392d3134333534302d37626637343637322e6c6f6773ccc95148ce484dce2e5628482c2e4e4d51e40200504b0102140314000000080077749d5daaae28e801010000c80100000d00000000000000000000008001000000006d616e69666573742e6a736f6e504b0102140314000000080077749d5db95d0289910e0000852a00000c000000000000000000000080012c0100006a6f75726e616c2e6a736f6e504b0102140314000000080077749d5da7279fcb20000000200000002e00000000000000000000008001e70f0000626c6f62732f31326565373433316238653065336533363663393034633333656633646565373637623162633230504b0102140314000000080077749d5dab7095014b0000006e0000002e0000000000000000000000800153100000626c6f62732f30383538633532363138366236613737323964643166333430666436616538366131316563333131504b0102140314000000080077749d5d7b78f4ee20000000200000002e00000000000000000000008001ea100000626c6f62732f34363933616433636638623039303362393834393766623839623862353234666266316239336634504b0102140314000000080077749d5d923f869b15000000130000002300000000000000000000008001561100006c6f67732f352f32303236313232392d3134333534352d38646134653537352e6c6f67504b0102140314000000080077749d5d620445ceab000000a70100002300000000000000000000008001ac1100006c6f67732f342f32303236313232392d3134333534332d63656136356134632e6c6f67504b0102140314000000080077749d5da5d4071b2f010000900300002300000000000000000000008001981200006c6f67732f332f32303236313232392d3134333534332d37303236323835372e6c6f67504b0102140314000000080077749d5dd5fc39ba35010000900300002300000000000000000000008001081400006c6f67732f312f32303236313232392d3134333534302d36383632656430382e6c6f67504b0102140314000000080077749d5d923f869b150000001300000023000000000000000000000080017e1500006c6f67732f302f32303236313232392d3134333534302d37626637343637322e6c6f67504b0506000000000a000a001e030000d415000057007369676e6f6666206578706f72742c207368613235363a36326238313765623838303661353638633837613531346531373532663639363232626130643439613265663139353536306534356536656136623834353439', '2026-12-29 14:35:46.367189+00');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'edit');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'command');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'protected');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'grant');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'resume');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'reject');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'accept');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'edit');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'command');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'protected');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'grant');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'resume');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'reject');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'accept');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'edit');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'command');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'protected');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'grant');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'resume');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'reject');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'accept');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'edit');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'command');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'resume');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'reject');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'accept');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'edit');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'command');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'protected');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'grant');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'resume');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'reject');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'accept');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'edit');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'command');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'protected');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'grant');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'resume');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'reject');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'accept');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'edit');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'command');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'resume');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'reject');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'protected');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'accept');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'edit');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'command');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'protected');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'grant');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'resume');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'reject');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'accept');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'accept_unverified');
INSERT INTO signoff.runs VALUES ('535c2c21', 'example.invalid/calc', 'dev', 'Make add add', 'fix', 'awaiting_approval', 'verified: test_calc.py::test_add went from red to green', 'verified', 'r1', 'accept', false, NULL, 1798554939.9349048, '2026-12-29 14:35:47.249219+00', 'owner', 'owner', 'owner', '534b2bed82bde2c9', 1, 2, NULL, NULL, 0, '{"kind": "fix", "model": "test-model", "errors": [], "status": "awaiting_approval", "profile": "", "started": "2026-12-29T14:35:39.934905", "attempts": 1, "cost_usd": null, "failures": [], "repository": "example.invalid/calc", "check_seconds": 4.668, "repair_seconds": 0.0, "waited_seconds": 0.0, "waiting_seconds": 0, "unsuccessful_cost_usd": 0.0}');
INSERT INTO signoff.team VALUES ('26525b7d-3090-44fe-bb53-ffe407a65c93', 1);
SELECT pg_catalog.setval('signoff.audit_id_seq', 3, true);
SELECT pg_catalog.setval('signoff.pgqueuer_id_seq', 1, false);
SELECT pg_catalog.setval('signoff.pgqueuer_log_id_seq', 1, false);
SELECT pg_catalog.setval('signoff.pgqueuer_schedules_id_seq', 1, false);
SELECT pg_catalog.setval('signoff.pgqueuer_statistics_id_seq', 1, false);
ALTER TABLE ONLY signoff.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (run, request);
ALTER TABLE ONLY signoff.exports
    ADD CONSTRAINT exports_pkey PRIMARY KEY (run);
ALTER TABLE ONLY signoff.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (name);
ALTER TABLE ONLY signoff.permissions
    ADD CONSTRAINT permissions_pkey PRIMARY KEY (environment, role, action);
ALTER TABLE ONLY signoff.pgqueuer_log
    ADD CONSTRAINT pgqueuer_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.pgqueuer
    ADD CONSTRAINT pgqueuer_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.pgqueuer_schedules
    ADD CONSTRAINT pgqueuer_schedules_expression_entrypoint_key UNIQUE (expression, entrypoint);
ALTER TABLE ONLY signoff.pgqueuer_schedules
    ADD CONSTRAINT pgqueuer_schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.pgqueuer_statistics
    ADD CONSTRAINT pgqueuer_statistics_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
CREATE INDEX audit_run_idx ON signoff.audit USING btree (run);
CREATE INDEX pgqueuer_ep_ea_idx ON signoff.pgqueuer USING btree (entrypoint, execute_after) WHERE (status = 'queued'::signoff.pgqueuer_status);
CREATE INDEX pgqueuer_ep_prio_id_idx ON signoff.pgqueuer USING btree (entrypoint, priority DESC, id) WHERE (status = 'queued'::signoff.pgqueuer_status);
CREATE INDEX pgqueuer_log_created ON signoff.pgqueuer_log USING btree (created);
CREATE INDEX pgqueuer_log_job_id_status ON signoff.pgqueuer_log USING btree (job_id, created DESC);
CREATE INDEX pgqueuer_log_not_aggregated ON signoff.pgqueuer_log USING btree ((1)) WHERE (NOT aggregated);
CREATE INDEX pgqueuer_log_status ON signoff.pgqueuer_log USING btree (status);
CREATE INDEX pgqueuer_picked_heartbeat_idx ON signoff.pgqueuer USING btree (heartbeat) WHERE (status = 'picked'::signoff.pgqueuer_status);
CREATE UNIQUE INDEX pgqueuer_picked_slot_idx ON signoff.pgqueuer USING btree (entrypoint, slot) WHERE ((status = 'picked'::signoff.pgqueuer_status) AND (slot IS NOT NULL));
CREATE INDEX pgqueuer_priority_id_id1_idx ON signoff.pgqueuer USING btree (priority, id DESC) INCLUDE (id) WHERE (status = 'queued'::signoff.pgqueuer_status);
CREATE INDEX pgqueuer_queue_manager_id_idx ON signoff.pgqueuer USING btree (queue_manager_id) WHERE (queue_manager_id IS NOT NULL);
CREATE UNIQUE INDEX pgqueuer_statistics_unique_count ON signoff.pgqueuer_statistics USING btree (priority, date_trunc('sec'::text, timezone('UTC'::text, created)), status, entrypoint);
CREATE UNIQUE INDEX pgqueuer_unique_dedupe_key ON signoff.pgqueuer USING btree (dedupe_key) WHERE ((status = ANY (ARRAY['queued'::signoff.pgqueuer_status, 'picked'::signoff.pgqueuer_status])) AND (dedupe_key IS NOT NULL));
CREATE INDEX pgqueuer_updated_id_id1_idx ON signoff.pgqueuer USING btree (updated, id DESC) INCLUDE (id) WHERE (status = 'picked'::signoff.pgqueuer_status);
CREATE INDEX runs_finished_updated_at_idx ON signoff.runs USING btree (finished, updated_at DESC);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON signoff.audit FOR EACH STATEMENT EXECUTE FUNCTION signoff._keep();
CREATE TRIGGER changed BEFORE INSERT OR UPDATE ON signoff.runs FOR EACH ROW EXECUTE FUNCTION signoff._changed();
CREATE TRIGGER keep_job BEFORE DELETE ON signoff.pgqueuer FOR EACH ROW EXECUTE FUNCTION signoff._keep_job();
CREATE TRIGGER tg_pgqueuer_changed AFTER INSERT OR DELETE OR UPDATE OR TRUNCATE ON signoff.pgqueuer FOR EACH STATEMENT EXECUTE FUNCTION signoff.fn_pgqueuer_changed();
ALTER TABLE ONLY signoff.decisions
    ADD CONSTRAINT decisions_run_fkey FOREIGN KEY (run) REFERENCES signoff.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY signoff.exports
    ADD CONSTRAINT exports_run_fkey FOREIGN KEY (run) REFERENCES signoff.runs(id) ON DELETE CASCADE;
ALTER TABLE signoff.pgqueuer ENABLE ROW LEVEL SECURITY;
ALTER TABLE signoff.pgqueuer_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON signoff.pgqueuer USING ((( SELECT (signoff.whoami() ->> 'role'::text)) <> 'viewer'::text));
CREATE POLICY workers ON signoff.pgqueuer_log USING ((( SELECT (signoff.whoami() ->> 'role'::text)) <> 'viewer'::text));
GRANT USAGE ON SCHEMA signoff TO PUBLIC;
GRANT SELECT ON TABLE signoff.runs TO PUBLIC;
REVOKE ALL ON FUNCTION signoff._abandon(r signoff.runs, why text) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._changed() FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._enqueue(run text, repository text) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._forbidden(place text, actions text[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._hand_over(r signoff.runs, to_copy text, new_orders jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._held(r signoff.runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._keep() FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._keep_job() FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._log(run text, event text, detail text) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._moved_on(r signoff.runs, seen integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._not_admin() FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._refuse(run text, why text) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._role() FROM PUBLIC;
GRANT SELECT ON TABLE signoff.audit TO PUBLIC;
GRANT SELECT ON TABLE signoff.decisions TO PUBLIC;
GRANT SELECT ON TABLE signoff.exports TO PUBLIC;
GRANT SELECT ON TABLE signoff.members TO PUBLIC;
GRANT SELECT ON TABLE signoff.permissions TO PUBLIC;
GRANT SELECT,DELETE,UPDATE ON TABLE signoff.pgqueuer TO PUBLIC;
GRANT SELECT,INSERT ON TABLE signoff.pgqueuer_log TO PUBLIC;
GRANT SELECT ON TABLE signoff.pgqueuer_schedules TO PUBLIC;
GRANT SELECT ON TABLE signoff.pgqueuer_statistics TO PUBLIC;
GRANT SELECT ON TABLE signoff.team TO PUBLIC;
