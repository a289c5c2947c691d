-- A labelling run, format 2. Nothing here needs SQLite later than 3.34. Boxes and lists are JSON.

create table run (  -- one row
    revision integer not null default 0,  -- rises with every transaction that writes
    options text not null default '{}',
    pictures integer not null default 0,
    done integer not null default 0,
    taught_at integer not null default 0,  -- the revision from which models/taught labels, or 0
    is_teaching integer not null default 0  -- a Teach has begun, and has not finished
);
insert into run default values;

create table classes (
    id integer primary key autoincrement,
    number integer,  -- its id in exports, from 0
    name text not null,
    merged_into integer,  -- never a class that is itself merged
    is_dropped integer not null default 0
);

create table requests (  -- what the model is, or once was, asked
    text text primary key,
    name text not null,  -- as the options gave it; a review may have renamed the class since
    class integer not null,
    is_sought integer not null
);

create table pictures (
    id integer primary key autoincrement,
    source text not null,
    frame integer,
    digest text not null,
    fingerprint text not null,
    copy text not null,  -- its file in pictures/
    group_name text not null,
    split text,
    given_split text,  -- the data's own, where it has parts
    file text not null,
    stem text not null unique,
    about text not null,  -- the fields of a Picture that no query needs
    asked text not null default '',  -- a hash of the model and classes that last labelled it
    unfound text not null default '[]',
    suggested_at integer not null default 0,  -- the revision at which it last lost a suggestion
    is_empty integer not null default 0,
    certainty real not null default 1,
    position integer not null,  -- from 0, least certain first
    is_done integer not null default 0,
    checked_to integer not null default 0  -- the last class id that it was accepted as complete for
);
create index pictures_by_digest on pictures (digest);
create index pictures_by_fingerprint on pictures (fingerprint);
create index pictures_by_source on pictures (source, frame);
create index pictures_by_copy on pictures (copy);
create index pictures_by_group on pictures (group_name);
create index pictures_in_order on pictures (position);
create index pictures_to_do on pictures (position) where not is_done;
create index pictures_empty on pictures (position) where is_empty;
create index pictures_with_unfound on pictures (position) where unfound != '[]';

create table names (  -- the files and folders that pictures have in exports
    name text primary key,
    stem text  -- of the picture that has it; null for a folder
);

create table pruned (digest text primary key);

create table boxes (
    id text not null unique,
    picture integer not null,
    verdict text not null default 'undecided',  -- or accept, reject, pick, edit or draw
    class integer not null,
    box text not null,
    first_class integer not null,  -- as the model suggested it, or as it was drawn
    first_box text not null,
    score real not null,
    runners_up text not null default '[]',
    revision integer not null,  -- when it last changed, and by whom
    author text not null
);
create index boxes_by_picture on boxes (picture);
create index boxes_by_score on boxes (score);
create index boxes_undecided on boxes (score) where verdict = 'undecided';
create index boxes_decided on boxes (revision) where verdict != 'undecided';
create index boxes_by_class on boxes (class, verdict, score);

create table masks (  -- of every place that a box has had, if the run keeps masks
    fingerprint text not null,  -- the picture's
    box text not null,
    counts text not null,  -- COCO's run lengths
    primary key (fingerprint, box)
);

create table actions (
    id integer primary key autoincrement,
    author text not null,
    time text not null default (datetime('now')),
    description text not null,
    picture integer,  -- where it touched only one
    state text not null default 'done',  -- or undone; or lapsed, when it can be neither
    changes text not null  -- [table, id, columns before, columns after] for each row
);
create index actions_by_author on actions (author, state, id);

create table answers (  -- the model's answer for each job, so that none is worked out twice
    key text primary key,
    content text not null,
    pictures text not null
);

create table skipped (name text not null, reason text not null);

-- Counts are kept up to date, so that reading them takes the same time in a run of any size.

create table tallies (class integer, verdict text, count integer, primary key (class, verdict));

create trigger box_added after insert on boxes begin
    insert into tallies values (new.class, new.verdict, 1)
        on conflict (class, verdict) do update set count = count + 1;
end;
create trigger box_changed after update of class, verdict on boxes begin
    update tallies set count = count - 1 where class = old.class and verdict = old.verdict;
    insert into tallies values (new.class, new.verdict, 1)
        on conflict (class, verdict) do update set count = count + 1;
end;
create trigger box_removed after delete on boxes begin
    update tallies set count = count - 1 where class = old.class and verdict = old.verdict;
end;

create trigger picture_added after insert on pictures begin
    update run set pictures = pictures + 1, done = done + new.is_done;
end;
create trigger picture_changed after update of is_done on pictures begin
    update run set done = done + new.is_done - old.is_done;
end;
create trigger picture_removed after delete on pictures begin
    update run set pictures = pictures - 1, done = done - old.is_done;
    delete from boxes where picture = old.id;
    delete from masks where fingerprint = old.fingerprint
        and not exists (select 1 from pictures where fingerprint = old.fingerprint);
    delete from names where stem = old.stem;
    insert or ignore into pruned values (old.digest);
end;
