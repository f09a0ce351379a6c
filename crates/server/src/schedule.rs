//! Which waiting jobs make the next transaction, and when it is worth starting.
//!
//! No patient is in two transactions at once, since the second one's other patients would wait for that lock too.

use foldhash::HashSet;

/// A group closes at this many writes, which keeps a transaction to some tens of milliseconds.
const GROUP_WRITES_MAX: usize = 2048;

pub(crate) struct Schedule<J> {
    /// How many groups the clients should make between them.
    groups: usize,
    next: Vec<J>,
    /// One for each write in `next`.
    next_patients: Vec<u64>,
    /// In order of arrival.
    held: Vec<(J, Vec<u64>)>,
    held_patients: HashSet<u64>,
    running: usize,
    running_patients: HashSet<u64>,
    /// Clients that were answered, and will probably send again.
    returning: usize,
}

impl<J> Schedule<J> {
    pub fn new(groups: usize) -> Self {
        let (next, next_patients, held, held_patients, running, running_patients, returning) = Default::default();
        Self { groups, next, next_patients, held, held_patients, running, running_patients, returning }
    }

    /// Takes a job, with the patient of each of its writes.
    pub fn add(&mut self, job: J, patients: Vec<u64>) {
        self.returning = self.returning.saturating_sub(1);
        self.place(job, patients);
    }

    /// Whether no job could start now.
    pub fn is_empty(&self) -> bool {
        self.next.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.next_patients.len() >= GROUP_WRITES_MAX
    }

    /// Whether the next group has its share of the clients.
    pub fn is_ripe(&self) -> bool {
        self.next_patients.len() >= (self.next.len() + self.running + self.returning) / self.groups
    }

    /// The next group, and the patients to give to [`Self::finish`] once it has run.
    pub fn take(&mut self) -> (Vec<J>, Vec<u64>) {
        if !self.is_ripe() {
            self.returning = 0;
        }
        let (jobs, patients) = (std::mem::take(&mut self.next), std::mem::take(&mut self.next_patients));
        self.running += jobs.len();
        self.running_patients.extend(&patients);
        self.release();
        (jobs, patients)
    }

    pub fn finish(&mut self, jobs: usize, patients: &[u64]) {
        (self.running, self.returning) = (self.running - jobs, self.returning + jobs);
        for patient in patients {
            self.running_patients.remove(patient);
        }
        self.release();
    }

    /// A patient's jobs keep their order, so a stream of small ones cannot keep a large one waiting.
    fn place(&mut self, job: J, patients: Vec<u64>) {
        let is_taken = |patient| self.running_patients.contains(patient) || self.held_patients.contains(patient);
        if self.is_full() || patients.iter().any(is_taken) {
            self.held_patients.extend(&patients);
            self.held.push((job, patients));
        } else {
            self.next.push(job);
            self.next_patients.extend(patients);
        }
    }

    fn release(&mut self) {
        self.held_patients.clear();
        std::mem::take(&mut self.held).into_iter().for_each(|(job, patients)| self.place(job, patients));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patients_jobs_wait_for_their_running_one_in_order_and_others_do_not() {
        let mut schedule = Schedule::new(2);
        schedule.add("ana", vec![1]);
        let (_, first) = schedule.take();
        schedule.add("ana and ben", vec![1, 2]);
        schedule.add("ben", vec![2]);
        schedule.add("cai", vec![3]);
        assert_eq!(schedule.take().0, ["cai"]);
        assert!(schedule.is_empty());
        schedule.finish(1, &first);
        assert_eq!(schedule.take().0, ["ana and ben", "ben"]);
    }

    #[test]
    fn a_group_waits_for_its_share_of_the_clients_and_forgets_those_who_do_not_return() {
        let mut schedule = Schedule::new(2);
        (0..8).for_each(|client| schedule.add(client, vec![client]));
        let (_, patients) = schedule.take();
        schedule.finish(8, &patients);
        let ripe = [0, 1, 2, 3].map(|client| {
            schedule.add(client, vec![client]);
            schedule.is_ripe()
        });
        assert_eq!(ripe, [false, false, false, true]);
        for is_ripe in [false, true] {
            let (jobs, patients) = schedule.take();
            schedule.finish(jobs.len(), &patients);
            schedule.add(0, vec![0]);
            assert_eq!(schedule.is_ripe(), is_ripe);
        }
    }

    #[test]
    fn a_full_group_leaves_the_rest_to_the_next() {
        let mut schedule = Schedule::new(2);
        schedule.add("large", vec![1; GROUP_WRITES_MAX]);
        schedule.add("small", vec![2]);
        assert!(schedule.is_full());
        assert_eq!([schedule.take().0, schedule.take().0], [["large"], ["small"]]);
    }
}
