# The Indonesian is model-written. Its terms are those of BMKG's own bulletins.
sentences:
  decimal_mark: {en: ".", id: ","}
  title: {en: Rainfall bulletin, id: Buletin Analisis dan Prakiraan Hujan}
  issued: {en: "Issued on {day}", id: "Diterbitkan {day}"}
  gauge: {en: Gauge, id: Pos hujan}
  period: {en: Period, id: Periode}
  rain: {en: Rain (mm), id: Curah hujan (mm)}
  usual: {en: usual, id: biasanya}
  normal_mm: {en: Normal (mm), id: Normal (mm)}
  below: {en: Below normal, id: Bawah Normal}
  normal: {en: Normal, id: Normal}
  above: {en: Above normal, id: Atas Normal}
  unknown: {en: Not classed, id: Tidak ditentukan}
  drier: {en: Leans drier, id: Cenderung lebih kering}
  wetter: {en: Leans wetter, id: Cenderung lebih basah}
  as_usual: {en: As usual, id: Seperti biasanya}
  low: {en: low, id: rendah}
  medium: {en: medium, id: menengah}
  high: {en: high, id: tinggi}
  very_high: {en: very high, id: sangat tinggi}
  very_dry: {en: very dry, id: sangat kering}
  dry: {en: dry, id: kering}
  rather_dry: {en: rather dry, id: agak kering}
  near_normal: {en: normal, id: normal}
  rather_wet: {en: rather wet, id: agak basah}
  wet: {en: wet, id: basah}
  very_wet: {en: very wet, id: sangat basah}

  old:
    en: "Old readings, for which the outlook gives little more than the season and any ocean indices can:"
    id: "Data berikut sudah lama, sehingga prakiraannya hampir hanya berdasarkan musim dan indeks laut, jika ada:"
  until: {en: "{name} (to {day})", id: "{name} (sampai {day})"}
  some_left_out:
    en: "Gauges left out: {count}. The causes are at the end."
    id: "Pos hujan yang tidak disertakan: {count}. Penyebabnya tercantum di bagian akhir."
  last_month_summary:
    en: "{month}, by gauges: {below} below normal, {normal} normal and {above} above normal."
    id: "Sifat hujan {month}: {below} pos Bawah Normal, {normal} pos Normal, dan {above} pos Atas Normal."
  last_month_of_one:
    en: "{month} had {mm} mm, which is {percent}% of normal ({kind})."
    id: "Curah hujan {month} adalah {mm} mm, atau {percent}% dari normalnya ({kind})."
  no_last_month:
    en: "There is no total for {month} to set against a normal."
    id: "Tidak ada jumlah curah hujan {month} yang dapat dibandingkan dengan normalnya."
  outlook_summary:
    en: "{span}, by gauges: {drier} leaning drier than usual, {wetter} leaning wetter, and {as_usual} with no clear lean."
    id: "Prakiraan {span}: {drier} pos cenderung lebih kering dari biasanya, {wetter} pos cenderung lebih basah, dan {as_usual} pos tanpa kecenderungan yang jelas."
  outlook_of_one:
    en: "For {span} together, plan for {low} to {high} mm ({kind})."
    id: "Untuk {span}, bersiaplah untuk jumlah curah hujan {low} hingga {high} mm ({kind})."
  span: {en: "{first} to {last}", id: "{first} hingga {last}"}
  map_of_last_month: {en: "Rain in {month}, against normal", id: "Sifat hujan {month}"}
  map_of_outlook: {en: "Outlook for {span}", id: "Prakiraan {span}"}
  not_on_map:
    en: "Not on a map, for lack of lat and lon: {names}."
    id: "Tidak dipetakan karena tanpa lintang (lat) dan bujur (lon): {names}."

  last_month: {en: "Last month: {month}", id: "Analisis hujan {month}"}
  of_normal: {en: Of normal, id: Dari normal}
  class: {en: Class, id: Sifat hujan}
  spi: {en: SPI-3, id: SPI 3 bulanan}
  last_month_key:
    en: >-
      Below normal is under 85% of normal, and above normal is over 115%. SPI-3 is the standardised
      precipitation index of the last three months: −1 or less is dry, and +1 or more is wet.
    id: >-
      Bawah Normal berarti kurang dari 85% normalnya, dan Atas Normal lebih dari 115%. SPI adalah
      indeks presipitasi terstandardisasi tiga bulan terakhir: −1 ke bawah berarti kering, dan +1 ke
      atas berarti basah.
  prorated:
    en: "* Some days are missing, and the total is scaled up for them."
    id: "* Ada hari tanpa data, sehingga jumlahnya diperkirakan secara proporsional."
  short_spi:
    en: "Where an SPI rests on under 30 years (here as few as {years}), it is only a rough guide."
    id: "SPI yang dihitung dari data kurang dari 30 tahun (di sini paling sedikit {years} tahun) hanya merupakan gambaran kasar."
  standard_normal:
    en: "A normal is the gauge's mean for 1991–2020."
    id: "Normal adalah rata-rata tahun 1991–2020 di pos tersebut."
  fitted_normal:
    en: "† The record covers too little of 1991–2020, so this normal is a smoothed mean of the gauge's own years."
    id: "† Data tahun 1991–2020 tidak mencukupi, sehingga normal ini adalah rata-rata yang dihaluskan dari data pos itu sendiri."

  dekads: {en: The next three dasarian (ten-day periods), id: Prakiraan tiga dasarian}
  dekads_key:
    en: >-
      Each cell gives the median in mm, the 80% range, and the chance of more than {mm} mm, with its
      usual chance in brackets. Rain already measured is included.
    id: >-
      Setiap sel memuat median (mm), rentang 80%, dan peluang curah hujan lebih dari {mm} mm, dengan
      peluang biasanya di dalam kurung. Hujan yang sudah terukur ikut dihitung.
  no_dekads:
    en: "There is no dasarian outlook for {names}: it needs eight years of daily readings."
    id: "Tidak ada prakiraan dasarian untuk {names}, karena diperlukan data harian delapan tahun."
  months: {en: The next three months, id: Prakiraan tiga bulan}
  together: {en: All three, id: Tiga bulan}
  over: {en: "Over {mm} mm", id: "Lebih dari {mm} mm"}
  measured: {en: "{mm} mm so far", id: "{mm} mm terukur"}
  months_key:
    en: >-
      Rain is the median, the 80% range, and BMKG's category for the median. Plan for that range, which
      about one period in five will miss. Rain already measured is included. Each chance has its usual
      one in brackets, and is bold where it stands 10 points or more above that.
    id: >-
      Curah hujan adalah median, rentang 80%, dan kategori mediannya. Gunakan rentang itu untuk
      perencanaan; sekitar satu dari lima periode akan berada di luarnya. Hujan yang sudah terukur
      ikut dihitung. Angka di dalam kurung adalah peluang biasanya. Peluang dicetak tebal jika lebih
      tinggi 10 poin atau lebih.
  unseen:
    en: "A dash stands where the gauge has hardly observed that time of year, or where its normal is near 0 mm."
    id: "Tanda pisah berarti pos hampir tidak pernah mengamati bulan tersebut, atau normalnya mendekati 0 mm."
  indonesian_dates:
    en: "Hijri dates are computed. The announcement of the Ministry of Religious Affairs decides them."
    id: "Tanggal Hijriah merupakan hasil hisab. Penetapannya mengikuti pengumuman Kementerian Agama."

  trust: {en: How far past outlooks could be trusted, id: Keandalan prakiraan sebelumnya}
  trust_key:
    en: >-
      The same outlook was made for these gauges in past years, on the same day of the period and from
      what was known then. Skill is the share of climatology's error that it removed: 0 is no better,
      and 1 is perfect. Its 95% interval needs five years.
    id: >-
      Prakiraan yang sama dibuat untuk tahun-tahun sebelumnya di pos-pos ini, pada hari yang sama dalam
      periodenya dan hanya dengan data yang tersedia saat itu. Skor adalah bagian galat klimatologi
      yang berhasil dikurangi: 0 berarti tidak lebih baik, dan 1 berarti sempurna. Selang kepercayaan
      95% memerlukan lima tahun.
  lead_dekads: {en: "Dasarian {lead}", id: "Dasarian ke-{lead}"}
  lead_months: {en: "Month {lead}", id: "Bulan ke-{lead}"}
  years: {en: Years a gauge, id: Tahun per pos}
  inside: {en: Inside the 80% range, id: Dalam rentang 80%}
  skill: {en: Skill, id: Skor}
  against: {en: Against climatology, id: Dibanding klimatologi}
  better: {en: Better, id: Lebih baik}
  slightly_better: {en: Slightly better, id: Sedikit lebih baik}
  worse: {en: Worse, id: Lebih buruk}
  no_clear_gain: {en: No clear gain, id: Tidak jelas lebih baik}
  too_little: {en: Too little data, id: Data belum cukup}

  notes: {en: Notes, id: Catatan}
  index:
    en: "{name}: {value} °C, published around {day}."
    id: "{name}: {value} °C, terbit sekitar {day}."
  nino34: {en: Niño 3.4, id: Indeks Niño 3.4}
  dmi: {en: Dipole Mode Index, id: Indeks Dipole Mode (IOD)}
  no_indices: {en: No ocean indices were used., id: Indeks laut tidak digunakan.}
  left_out: {en: Gauges left out, id: Pos hujan yang tidak disertakan}
  made_by:
    en: "Made with lunarbook, from a statistical model of each gauge's own record. It is not an official forecast or warning."
    id: >-
      Dibuat dengan lunarbook, dari model statistik atas data tiap pos. Ini bukan prakiraan atau
      peringatan resmi. Teks bahasa Indonesia ini ditulis oleh model bahasa dan belum diperiksa oleh
      penutur asli. Pesan teknis ditampilkan dalam bahasa Inggris.

months:
  id:
    January: Januari
    February: Februari
    March: Maret
    May: Mei
    June: Juni
    July: Juli
    August: Agustus
    October: Oktober
    December: Desember
    Muharram: Muharam
    Rabi' al-Awwal: Rabiulawal
    Rabi' al-Thani: Rabiulakhir
    Jumada al-Ula: Jumadilawal
    Jumada al-Akhirah: Jumadilakhir
    Sha'ban: Syakban
    Shawwal: Syawal
    Dhu al-Qa'dah: Zulkaidah
    Dhu al-Hijjah: Zulhijah
